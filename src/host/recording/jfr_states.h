#pragma once

#include <array>
#include <string_view>

namespace hotwick::recording {

// The states of wall events, and how the import and the export of JFR spell them.
struct JfrState {
  std::string_view ours;
  std::string_view theirs;
};

// The JDK has no name for the last three.
inline constexpr auto kJfrStates = std::to_array<JfrState>({
    {"running", "STATE_RUNNABLE"},
    {"blocked", "STATE_BLOCKED_ON_MONITOR_ENTER"},
    {"waiting", "STATE_IN_OBJECT_WAIT"},
    {"sleeping", "STATE_SLEEPING"},
    {"runnable", "STATE_WAITING_FOR_CPU"},
    {"io", "STATE_IN_IO"},
    {"unknown", "STATE_UNKNOWN"},
});

}  // namespace hotwick::recording
