#pragma once

// How far the budget has lowered each rate. Whoever obeys one also makes up for it in its weights.

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

namespace hotwick::agent {

enum class Rate : uint8_t {
  kCpu,
  kAllocations,
  kWall,
  kLocks,
  kExceptions,
  kFixed,  // Work that cannot be done more rarely.
};
inline constexpr size_t kLowerableRates = static_cast<size_t>(Rate::kFixed);

inline constinit std::array<std::atomic<uint32_t>, kLowerableRates> g_slowdowns{1, 1, 1, 1, 1};

// 1 for the full rate, and N for an Nth of it.
inline uint32_t SlowdownOf(Rate rate) {
  return g_slowdowns[static_cast<size_t>(rate)].load(std::memory_order_relaxed);
}

}  // namespace hotwick::agent
