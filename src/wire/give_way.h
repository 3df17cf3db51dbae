#pragma once

#include <cstdint>
#include <string_view>

namespace hotwick::wire {

// Of Start::features: when another recorder attaches, the agent sends this one Leaving.
inline constexpr uint64_t kGiveWay = 8192;

// The name of the socket of a recorder that will ask for that. One such does not displace another.
inline constexpr std::string_view kYieldingSocketName = "yielding";

}  // namespace hotwick::wire
