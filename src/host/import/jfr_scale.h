#pragma once

#include <cstdint>
#include <vector>

#include "host/recording/recording.h"

namespace hotwick::imports::jfr {

// A recording has one interval, while a JFR file has a period for each kind of sample, which may
// change. This turns times into intervals, and carries what is left over to the same thread's next.
class Scale {
 public:
  enum class Clock : uint8_t { kCpu, kWall };

  explicit Scale(recording::Recording& recording) : recording_(recording) {}

  uint64_t interval_ns() const { return recording_.settings.interval_ns; }
  // The first period becomes the interval. So does a much shorter one, and what has been weighed is
  // then weighed again.
  void Offer(uint64_t period_ns);
  // It may be 0. Without a time or an interval, a sample counts once.
  uint64_t Weigh(Clock clock, uint32_t thread, uint64_t time_ns);

 private:
  recording::Recording& recording_;
  std::vector<uint64_t> carried_ns_;  // By thread and clock.
  uint64_t total_ns_ = 0;
};

}  // namespace hotwick::imports::jfr
