#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/recording/recording.h"

namespace hotwick::analysis {

// Which samples to keep. An empty list of globs sets no condition.
struct Filter {
  // Offsets from the recording's start. `from_ns` is inside the range, and `to_ns` is not.
  std::optional<uint64_t> from_ns;
  std::optional<uint64_t> to_ns;
  std::optional<uint32_t> pid;
  std::vector<std::string> threads;  // The thread's name or id matches one of these.
  std::vector<std::string> include;  // Some frame matches one of these.
  std::vector<std::string> exclude;  // No frame matches any of these.
  // The globs choose waiters, and the holders of their locks stay wherever they were.
  bool follow_holders = false;
  // Each is KEY=GLOB. For every key that is named, the label's value matches one of its globs.
  std::vector<std::string> labels;

  bool operator==(const Filter&) const = default;
};

// Unix times.
struct TimeRange {
  uint64_t from_ns = 0;
  uint64_t to_ns = 0;

  uint64_t length_ns() const { return to_ns - from_ns; }
};

// The part of the recording that the filter keeps.
TimeRange RangeOf(const recording::Recording& recording, const Filter& filter);

// `*` matches any text and `?` one character. Brackets, which are common in names, are literal.
bool MatchesGlob(std::string_view glob, std::string_view text);

// Removes samples, allocations and events, cuts those that last at the ends of the range, and
// leaves the heap as it was at `to_ns`. Frames, stacks, threads and processes stay, and no glob
// removes what concerns a whole process. `with_lines` lets a glob match "Cart.total:42" too.
void ApplyFilter(const Filter& filter, recording::Recording& recording, bool with_lines = false);

}  // namespace hotwick::analysis
