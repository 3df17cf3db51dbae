#pragma once

// The pieces of the page's JSON.

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/os/text.h"

namespace hotwick::exports::html {

// Shows what cannot be seen as `hotwick report` does, so that names which differ look different.
inline std::string Text(std::string_view text) {
  const auto is_plain = [](char byte) {
    return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\' && byte != '<';
  };
  if (std::ranges::all_of(text, is_plain)) return std::string(1, '"').append(text) + '"';
  std::string json;
  for (const char byte : os::JsonString(os::TerminalSafe(text))) {
    json += byte == '<' ? std::string_view("\\u003c") : std::string_view(&byte, 1);
  }
  return json;
}

std::string List(const auto& items, const auto& to_json) {
  std::string json = "[";
  for (const auto& item : items) {
    if (json.size() > 1) json += ',';
    json += to_json(item);
  }
  return json + ']';
}

// Of pairs of a name and a number.
std::string Counts(const auto& counts) {
  return List(counts, [](const auto& pair) {
    const auto& [name, count] = pair;
    return '[' + Text(name) + ',' + std::to_string(count) + ']';
  });
}

template <typename Item>
std::span<const Item> First(const std::vector<Item>& items, size_t most) {
  return {items.data(), std::min(items.size(), most)};
}

}  // namespace hotwick::exports::html
