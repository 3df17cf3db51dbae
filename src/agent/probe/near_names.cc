#include "agent/probe/near_names.h"

#include <algorithm>
#include <cstdint>

namespace hotwick::agent {
namespace {

constexpr size_t kEdit = 4;  // What one edit costs. A letter in the other case costs 1.
constexpr size_t kMaxCompared = 127;

std::string_view LastParts(std::string_view name, size_t parts, char separator) {
  size_t at = name.size();
  while (at > 0 && (name[at - 1] != separator || --parts > 0)) --at;
  return base::Tail(name, at);
}

size_t CostOfChange(char wanted, char found) {
  if (wanted == found || wanted == '?') return 0;
  return (wanted ^ found) == ('a' ^ 'A') ? 1 : kEdit;
}

// Levenshtein's, where a star takes any run for nothing.
size_t Distance(std::string_view pattern, std::string_view name) {
  name = base::Tail(name, name.size() - std::min(name.size(), kMaxCompared));
  std::array<size_t, kMaxCompared + 1> row{};
  for (size_t at = 0; at <= name.size(); ++at) row[at] = at * kEdit;
  for (const char wanted : pattern) {
    const size_t gap = wanted == '*' ? 0 : kEdit;
    size_t diagonal = row[0];
    row[0] += gap;
    for (size_t at = 1; at <= name.size(); ++at) {
      const size_t changed = diagonal + CostOfChange(wanted, name[at - 1]);
      diagonal = row[at];
      row[at] = std::min({changed, row[at] + gap, row[at - 1] + gap});
    }
  }
  return row[name.size()];
}

bool IsNear(std::string_view pattern, std::string_view name) {
  return Distance(pattern, name) <= kEdit * std::max<size_t>(pattern.size() / 3, 2);
}

}  // namespace

void NearNames::Offer(std::string_view pattern, std::string_view name, char separator) {
  const size_t parts = 1 + std::ranges::count(pattern, separator);
  // A file, or a bare name, has had no test of its type.
  if ((parts == 1 || separator != '.') &&
      !IsNear(LastParts(pattern, 1, separator), LastParts(name, 1, separator))) {
    return;
  }
  Entry offered{Distance(pattern, LastParts(name, parts, separator))};
  offered.name.Append(name);
  const auto is_same = [&](const Entry& entry) { return entry.name.view() == offered.name.view(); };
  if (std::ranges::any_of(entries(), is_same)) return;
  size_t at = size_;
  size_ = std::min(size_ + 1, entries_.size());
  for (; at > 0 && entries_[at - 1].distance > offered.distance; --at) {
    if (at < size_) entries_[at] = entries_[at - 1];
  }
  if (at < size_) entries_[at] = offered;
}

bool IsNearTypeOf(std::string_view pattern, std::string_view type) {
  size_t dot = pattern.rfind('.');
  if (dot == std::string_view::npos) return true;
  if (dot > 0 && pattern[dot - 1] == '.') --dot;  // As in "Cart..ctor".
  const std::string_view simple = LastParts(type, 1, '.');
  // The user may have named the type alone, or a nested class with a dot.
  const std::string_view wanted = LastParts(base::Head(pattern, dot), 1, '.');
  return IsNear(wanted, simple) || IsNear(wanted, LastParts(simple, 1, '$')) ||
         LastParts(pattern, 1, '.') == simple;
}

}  // namespace hotwick::agent
