#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "host/recorder/profiles/drops.h"
#include "host/recorder/profiles/frame_catalog.h"
#include "host/recorder/profiles/thread_catalog.h"
#include "host/recorder/profiles/throw_joiner.h"
#include "host/recording/writer.h"
#include "wire/event_records.h"

namespace hotwick::recorder {

// Writes the timed events of one process's agent.
class EventProfile {
 public:
  // Of exceptions. The agent names fewer, but is not trusted.
  static constexpr size_t kMaxTypes = 4096;

  EventProfile(recording::Writer& writer, FrameCatalog& catalog, ThreadCatalog& threads)
      : writer_(writer), catalog_(catalog), threads_(threads), throws_(writer) {}

  void Add(const wire::EventRecord& record, std::string_view tail, std::string_view labels = {});
  // Writes the events that have waited too long for their other parts; by default, all.
  void Settle(uint64_t now_ns = UINT64_MAX) { throws_.Expire(now_ns); }
  void ListInUse(recording::InUse& in_use) const;
  Drops drops() const;

 private:
  Stack StackOf(const wire::EventRecord& record, std::string_view frames, std::string_view name);
  uint32_t FrameOfType(std::string_view name);

  recording::Writer& writer_;
  FrameCatalog& catalog_;
  ThreadCatalog& threads_;
  ThrowJoiner throws_;
  std::map<std::string, uint32_t, std::less<>> type_frames_;
  Drops drops_;
};

}  // namespace hotwick::recorder
