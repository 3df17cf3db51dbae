#pragma once

// How recorders take turns in one process. A daemon's session has three marks, since each has a
// reader that cannot see the others. Older agents stay loaded, so all of this is frozen.

#include <cstdint>
#include <string_view>

namespace hotwick::wire {

// Of Start::features: when another recorder attaches, the agent sends this one Leaving.
inline constexpr uint64_t kGiveWay = 8192;

// The name of the socket of a recorder that will ask for that. One such does not displace another.
inline constexpr std::string_view kYieldingSocketName = "yielding";

// The name of its ring's memfd, for those who only read /proc/PID/maps.
inline constexpr const char* kYieldingRingName = "hotwick-daemon-ring";

// Of Hello::refusal, when the agent keeps the session that it has. Only this text tells it apart.
inline constexpr std::string_view kBusyRefusal =
    "another hotwick is recording it; wait for that one, or run `hotwick stop`";

}  // namespace hotwick::wire
