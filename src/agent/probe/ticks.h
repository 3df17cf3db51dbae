#pragma once

// The probes' clock: the processor's counter where that is steady, which is read in half the time,
// and else the monotonic clock.

#include <atomic>
#include <cstdint>

#include "base/clock.h"

namespace hotwick::agent {

extern constinit std::atomic<bool> g_counter_is_steady;

inline uint64_t Ticks() {
#if defined(__x86_64__)
  if (g_counter_is_steady.load(std::memory_order_relaxed)) [[likely]] {
    return __builtin_ia32_rdtsc();
  }
#endif
  return base::MonotonicNs();
}

// Chooses the clock and measures it, which takes a few milliseconds the first time.
double NsPerTick();

}  // namespace hotwick::agent
