#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "host/analysis/events.h"
#include "host/recording/recording.h"

namespace hotwick::analysis {

// What the samples fail to tell. One sample can count in several ways, such as broken and unnamed.
struct Losses {
  using Counts = std::map<std::string, uint64_t>;

  uint64_t total = 0;  // All samples, these included.
  uint64_t dropped = 0;
  Counts dropped_by_reason;  // Of the whole recording: no filter applies.
  uint64_t broken = 0;
  Counts broken_by_reason;
  uint64_t truncated = 0;
  uint64_t unnamed = 0;  // Some frame is "[unknown]".
  // The code that ran is in a known file that has no symbol for it.
  uint64_t without_symbols = 0;
  Counts without_symbols_by_file;
  uint64_t unsampled = 0;
  uint64_t kernel_without_stack = 0;
  uint64_t inexact = 0;  // Some frame is.
};

Losses CountLosses(const recording::Recording& recording);
// The same in bytes, for kAlloc or kLive.
Losses CountLostBytes(const recording::Recording& recording, Event event);
// The same in the event's own weights, for kWall to kExceptions, and kProbe.
Losses CountLostEvents(const recording::Recording& recording, Event event);

// As in "0 dropped, 3 broken (0.3%: no unwind rule), 0 unnamed". Those three always show, and the
// others when they are not 0. It quotes names from the recording. `spell` writes the amounts,
// if they are not counts.
std::string DescribeLosses(const Losses& losses, std::string (*spell)(uint64_t) = nullptr);

}  // namespace hotwick::analysis
