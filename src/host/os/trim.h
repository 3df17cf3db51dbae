#pragma once

#include <algorithm>
#include <string_view>

namespace hotwick::os {

// Without the spaces, tabs and line ends at either end.
constexpr std::string_view Trim(std::string_view text) {
  constexpr std::string_view kSpaces = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
  return text.substr(0, text.find_last_not_of(kSpaces) + 1);
}

}  // namespace hotwick::os
