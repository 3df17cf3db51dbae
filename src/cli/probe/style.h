#pragma once

#include <chrono>
#include <cstddef>
#include <optional>

namespace hotwick::cli {

// How a probe's findings are shown.
struct ProbeStyle {
  static constexpr size_t kUsualFrames = 8;

  bool json = false;
  bool launched = false;
  bool full = false;  // In text, values and steps are not cut any further.
  size_t frames = 0;  // Of a hit's stack, in text.
  std::optional<std::chrono::nanoseconds> duration;
  std::optional<std::chrono::nanoseconds> interval;  // Between summaries of the counts so far.
};

}  // namespace hotwick::cli
