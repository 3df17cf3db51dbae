#pragma once

// Some imported formats, and a fleet's database, hold only sums by stack. All of their events are
// at the recording's start.

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "host/recording/recording.h"

namespace hotwick::recording {

// What stands for the runtime in their processes.
inline constexpr std::string_view kCollapsedSource = "collapsed text";
inline constexpr std::string_view kPprofSource = "pprof";

// The trigger of an imported process, if its file does not tell how it was recorded.
inline constexpr std::string_view kImportedTrigger = "imported";

inline bool IsOfUntimedFormat(const Recording& recording) {
  if (recording.processes.empty()) return false;
  const std::string_view source = recording.processes.front().runtime;
  return source == kCollapsedSource || source == kPprofSource;
}

// Whether the times of events, and their order, mean anything.
inline bool HasTimes(const Recording& recording) {
  return !recording.summed && !IsOfUntimedFormat(recording);
}

inline constexpr double kMostPieces = 1'000'000;

// Views judge a share's margin by the number of samples, so a sum is put back as several. This
// calls `add` with parts of `total` that differ by at most 1.
template <typename Add>
void SplitSum(uint64_t total, double pieces, const Add& add) {
  if (total == 0) return;
  const uint64_t count =
      std::min(static_cast<uint64_t>(std::clamp(pieces, 1.0, kMostPieces)), total);
  for (uint64_t piece = 0; piece < count; ++piece)
    add(total / count + (piece < total % count ? 1 : 0));
}

}  // namespace hotwick::recording
