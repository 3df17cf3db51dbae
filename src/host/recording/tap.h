#pragma once

#include <cstdint>
#include <string_view>

#include "host/recording/event_model.h"
#include "host/recording/model.h"

namespace hotwick::recording {

// Hears what a Writer writes, and may not call it back. Times are Unix.
class Tap {
 public:
  virtual void Add(std::string_view block, uint64_t segment_start_ns, bool ends_segment) = 0;
  // Asked at each flush.
  virtual bool WantsNewSegment(uint64_t now_ns) const = 0;

  // As it is added, and whenever it changes.
  virtual void OnProcess(uint32_t /*index*/, const Process& /*process*/) {}
  virtual void OnEvent(uint32_t /*process*/, const TimedEvent& /*event*/,
                       const EventTexts& /*texts*/) {}
  virtual void OnSweep(uint32_t /*process*/, uint32_t /*collections*/) {}

 protected:
  ~Tap() = default;
};

}  // namespace hotwick::recording
