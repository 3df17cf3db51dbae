#pragma once

// The steps that small parsers of text share. None depends on the locale.

#include <algorithm>
#include <charconv>
#include <string_view>

namespace hotwick::os {

constexpr bool IsDigit(char letter) { return letter >= '0' && letter <= '9'; }

// Removes and returns the text before the first `separator`.
constexpr std::string_view TakeUntil(std::string_view& text, char separator) {
  const std::string_view head = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), head.size() + 1));
  return head;
}

// 0 unless the text starts with one that fits.
template <typename T>
T LeadingNumber(std::string_view text, int base = 10) {
  T value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value, base);
  return value;
}

}  // namespace hotwick::os
