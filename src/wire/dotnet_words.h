#pragma once

// The words that timed events have for the numbers in .NET's own events. Each is empty if unknown.

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

namespace hotwick::wire::dotnet {

constexpr std::string_view WordFor(uint32_t number, std::span<const std::string_view> words) {
  return number < words.size() ? words[number] : "";
}

inline constexpr auto kGcCauses = std::to_array<std::string_view>(
    {"AllocSmall", "Induced", "LowMemory", "Empty", "AllocLarge", "OutOfSpaceSOH", "OutOfSpaceLOH",
     "InducedNotForced", "Internal", "InducedLowMemory", "InducedCompacting", "LowMemoryHost",
     "PMFullGC", "LowMemoryHostBlocking", "", "", "", "InducedAggressive"});
inline constexpr auto kGenerations = std::to_array<std::string_view>({"gen0", "gen1", "gen2"});
inline constexpr auto kTiers =
    std::to_array<std::string_view>({"", "unoptimized", "optimized", "tier 0", "tier 1", "OSR",
                                     "tier 0 instrumented", "tier 1 instrumented"});

// Of a method's load event.
constexpr std::string_view TierIn(uint32_t flags) { return kTiers[flags >> 7 & 7]; }

}  // namespace hotwick::wire::dotnet
