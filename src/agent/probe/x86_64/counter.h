#pragma once

#include <cpuid.h>

#include <cstdint>

namespace hotwick::agent {

inline uint64_t ReadCounter() { return __builtin_ia32_rdtsc(); }

// It then runs at one rate on every core, whatever their speed and sleep.
inline bool HasInvariantCounter() {
  constexpr unsigned kPowerLeaf = 0x8000'0007;
  constexpr unsigned kInvariant = 1U << 8;
  unsigned other = 0;
  unsigned features = 0;
  return __get_cpuid(kPowerLeaf, &other, &other, &other, &features) != 0 &&
         (features & kInvariant) != 0;
}

}  // namespace hotwick::agent
