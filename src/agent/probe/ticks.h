#pragma once

// The probes' clock: the processor's counter where that is steady, which is read in half the time,
// and else the monotonic clock.

#include <atomic>
#include <cstdint>

#include "arch/agent/probe/counter.h"
#include "base/clock.h"

namespace hotwick::agent {

extern constinit std::atomic<bool> g_counter_is_steady;

inline uint64_t Ticks() {
  if (g_counter_is_steady.load(std::memory_order_relaxed)) [[likely]] {
    return ReadCounter();
  }
  return base::MonotonicNs();
}

// Chooses the clock and measures it, which takes a few milliseconds the first time.
double NsPerTick();

}  // namespace hotwick::agent
