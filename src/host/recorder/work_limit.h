#pragma once

#include <cstdint>

#include "base/clock.h"

namespace hotwick::recorder {

// Ends a loop whose steps a target can make costly. It counts this thread's CPU time, so a busy
// machine or a slow disk ends nothing. That clock is a system call, which a short loop never makes.
class WorkLimit {
 public:
  explicit WorkLimit(uint64_t cpu_ns) : cpu_ns_(cpu_ns) {}

  bool IsReached() {
    const uint64_t now_ns = base::MonotonicNs();
    if (now_ns < look_ns_) return false;
    const uint64_t used_ns = base::ClockNs(CLOCK_THREAD_CPUTIME_ID);
    if (end_ns_ == 0) end_ns_ = used_ns + cpu_ns_;
    if (used_ns >= end_ns_) return true;
    look_ns_ = now_ns + kLookPeriodNs;
    return false;
  }

 private:
  static constexpr uint64_t kLookPeriodNs = 10 * base::kNsPerMs;

  uint64_t cpu_ns_;
  uint64_t look_ns_ = base::MonotonicNs() + kLookPeriodNs;
  uint64_t end_ns_ = 0;  // From the first look on.
};

}  // namespace hotwick::recorder
