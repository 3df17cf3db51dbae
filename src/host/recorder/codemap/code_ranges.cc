#include "host/recorder/codemap/code_ranges.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

namespace hotwick::recorder {

CodeRanges::Added CodeRanges::Add(uint64_t start, Range range) {
  Added added{range.time_ns, false, false};
  auto next = ranges_.lower_bound(start);
  if (next != ranges_.begin() && std::prev(next)->second.end > start) --next;
  while (next != ranges_.end() && next->first < range.end) {
    const auto [old_start, old] = *next;
    added = {std::max(added.time_ns, old.time_ns + 1), true,
             added.replaced_other || old.name != range.name};
    next = ranges_.erase(next);
    if (old_start < start) ranges_.emplace(old_start, Range{start, old.time_ns, old.name});
    if (old.end > range.end) next = ranges_.emplace(range.end, old).first;
  }
  range.time_ns = added.time_ns;
  ranges_.emplace(start, range);
  return added;
}

// perf skips a line whose name has fewer than three bytes.
void AppendMapLine(std::string& text, uint64_t start, uint64_t end, std::string_view name) {
  fmt::format_to(std::back_inserter(text), "{:x} {:x} {:<3}\n", start, end - start, name);
}

}  // namespace hotwick::recorder
