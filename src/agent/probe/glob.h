#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace hotwick::agent {

// `*` stands for any run and `?` for any one unit. With `prefix_only`, the answer is whether the
// text could go on to match.
template <typename Unit>
bool GlobMatches(std::basic_string_view<Unit> glob, std::basic_string_view<Unit> text,
                 bool prefix_only = false) {
  constexpr size_t kNoStar = SIZE_MAX;
  size_t at = 0;
  size_t star = kNoStar;
  size_t star_end = 0;  // Where in the text the last star's run ends.
  for (size_t index = 0; index < text.size();) {
    if (at < glob.size() && glob[at] == '*') {
      star = at++;
      star_end = index;
    } else if (at < glob.size() && (glob[at] == '?' || glob[at] == text[index])) {
      ++at;
      ++index;
    } else if (star != kNoStar) {
      at = star + 1;
      index = ++star_end;
    } else {
      return false;
    }
  }
  while (at < glob.size() && glob[at] == '*') ++at;
  return prefix_only || at == glob.size();
}

}  // namespace hotwick::agent
