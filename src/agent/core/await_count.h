#pragma once

#include <atomic>
#include <cstdint>

#include "base/futex.h"

namespace hotwick::agent {

// Sleeps until `counter` has reached `wanted`, or the monotonic clock the deadline.
inline void AwaitCount(std::atomic<uint32_t>& counter, uint32_t wanted, uint64_t deadline_ns) {
  for (uint32_t count = 0; (count = counter.load()) < wanted;) {
    const uint64_t now_ns = base::MonotonicNs();
    if (now_ns >= deadline_ns) return;
    base::FutexWait(counter, count, deadline_ns - now_ns);
  }
}

}  // namespace hotwick::agent
