#include "host/import/jfr_notes.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace hotwick::imports::jfr {
namespace {

// The JDK writes dozens of types that describe the JVM. Those with stacks are the ones to miss.
std::string DescribeUnshown(const Gaps& gaps) {
  constexpr size_t kNamed = 3;
  std::vector<std::pair<std::string, Gaps::Unshown>> types(gaps.unshown.begin(),
                                                           gaps.unshown.end());
  std::ranges::stable_sort(types, std::greater(), [](const auto& type) {
    return std::pair(type.second.has_stack, type.second.count);
  });
  std::string text = "Not shown:";
  uint64_t others = 0;
  for (size_t index = 0; index < types.size(); ++index) {
    const auto& [name, unshown] = types[index];
    if (index < kNamed) text += fmt::format("{} {} {}", index == 0 ? "" : ",", unshown.count, name);
    if (index >= kNamed) others += unshown.count;
  }
  if (others != 0) text += fmt::format(", and {} events of other types", others);
  return text + "; see 'jfr summary'.";
}

}  // namespace

std::vector<std::string> DescribeGaps(const Gaps& gaps, const recording::Recording& recording) {
  std::vector<std::string> notes;
  if (gaps.lost_bytes != 0) {
    notes.push_back(fmt::format("JFR dropped {} bytes of events while it ran.", gaps.lost_bytes));
  }
  if (gaps.earlier_bytes != 0) {
    notes.push_back(fmt::format(
        "Threads' first samples also weighed {} MB from before the recording, which are left out.",
        (gaps.earlier_bytes + (1 << 20) - 1) >> 20));
  }
  if (!gaps.counted.empty()) {
    notes.push_back(fmt::format("The samples count {}, not CPU time.", gaps.counted));
  }
  if (gaps.jdk_samples) {
    notes.emplace_back(
        "JFR samples only threads in Java code, 5 at a time, so the CPU time is an estimate.");
  }
  if (gaps.jdk_wall) {
    notes.emplace_back("Wall time is JFR's samples and its longer waits, those that had ended.");
  }
  std::string kept;
  const auto keep = [&](const std::string& what) { kept += (kept.empty() ? "" : "; ") + what; };
  if (recording.settings.groups.has(recording::EventGroup::kLocks) &&
      !gaps.lock_threshold.empty()) {
    keep(fmt::format("lock waits of {} or more", gaps.lock_threshold));
  }
  if (gaps.errors && !gaps.exceptions) keep("Errors, and no other exceptions");
  if (gaps.exceptions && !gaps.exception_throttle.empty()) {
    keep(fmt::format("up to {} exceptions", gaps.exception_throttle));
  }
  if (gaps.no_sizes) keep("allocated bytes, and no sizes of objects");
  if (!kept.empty()) notes.push_back(fmt::format("The file has {}.", kept));
  if (!gaps.unshown.empty()) notes.push_back(DescribeUnshown(gaps));
  return notes;
}

}  // namespace hotwick::imports::jfr
