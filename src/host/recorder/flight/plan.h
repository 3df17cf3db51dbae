#pragma once

// What is asked of a flight recorder, and what it tells.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/os/result.h"

namespace hotwick::recorder {

struct SaveRule {
  enum class Kind : uint8_t { kCpu, kHeap, kRss, kGc, kPause, kException, kCall };

  Kind kind = Kind::kCpu;
  std::string text;       // As it was typed.
  uint64_t above = 0;     // Nanoseconds, bytes, or a share.
  bool is_share = false;  // Of one core or of the limit, in wire::kWholeShare.
  uint64_t for_ns = 0;    // How long a level must last.
  std::string glob;       // Of an exception's type or of a method.

  bool operator==(const SaveRule&) const = default;
};

struct SaveCounts {
  uint64_t saved = 0;
  uint64_t cooled = 0;  // Suppressed by the cool-down.
  uint64_t capped = 0;  // Suppressed by the caps.
  uint64_t failed = 0;
  std::string last_file;
  std::string last_failure;

  // Such as "2 suppressed by the cool-down, 1 failed"; empty if every save was made.
  std::string DescribeMissed() const;
  bool operator==(const SaveCounts&) const = default;
};

struct KeepPlan {
  // The first limit that is reached holds.
  std::optional<uint64_t> span_ns;
  size_t bytes = 0;

  std::vector<SaveRule> rules;
  uint64_t cool_down_ns = 0;
  // Of the automatic saves that lie beside the output.
  uint64_t most_saves = 0;
  uint64_t most_saved_bytes = 0;

  std::function<void(std::string_view)> tell;
  // When they have changed, but not more than once a second for those of suppressed saves.
  std::function<void(const SaveCounts&)> on_counts;
  // An error here at the end keeps the output from being written.
  std::function<Status()> judge;

  // For wire::Start.
  uint64_t AgentFeatures() const;
};

}  // namespace hotwick::recorder
