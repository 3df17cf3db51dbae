#pragma once

#include <cstdint>

namespace hotwick::agent {

inline uint64_t ReadCounter() {
  uint64_t ticks = 0;
  asm volatile("mrs %0, cntvct_el0" : "=r"(ticks));
  return ticks;
}

// The architecture demands one rate on every core.
inline bool HasInvariantCounter() { return true; }

}  // namespace hotwick::agent
