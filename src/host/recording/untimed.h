#pragma once

// Some imported formats hold only sums by stack. All of their events are at the recording's start.

#include <string_view>

#include "host/recording/recording.h"

namespace hotwick::recording {

// What stands for the runtime in their processes.
inline constexpr std::string_view kCollapsedSource = "collapsed text";
inline constexpr std::string_view kPprofSource = "pprof";

// The trigger of an imported process, if its file does not tell how it was recorded.
inline constexpr std::string_view kImportedTrigger = "imported";

// Whether the times of events, and their order, mean anything.
inline bool HasTimes(const Recording& recording) {
  if (recording.processes.empty()) return true;
  const std::string_view source = recording.processes.front().runtime;
  return source != kCollapsedSource && source != kPprofSource;
}

}  // namespace hotwick::recording
