#pragma once

// Bytes as digits.

#include <fmt/core.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace hotwick::os {

// In lower case.
inline std::string Hex(std::string_view bytes) {
  std::string hex;
  for (const char byte : bytes) hex += fmt::format("{:02x}", static_cast<uint8_t>(byte));
  return hex;
}

// Without padding, which browsers do not need.
inline std::string Base64(std::string_view bytes) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text((bytes.size() + 2) / 3 * 4, '\0');
  char* digit = text.data();
  for (size_t at = 0; at < bytes.size(); at += 3) {
    const auto byte = [&](size_t index) -> uint32_t {
      return index < bytes.size() ? static_cast<uint8_t>(bytes[index]) : 0;
    };
    const uint32_t bits = byte(at) << 16 | byte(at + 1) << 8 | byte(at + 2);
    for (const int shift : {18, 12, 6, 0}) *digit++ = kDigits[bits >> shift & 63];
  }
  text.resize((bytes.size() * 4 + 2) / 3);
  return text;
}

}  // namespace hotwick::os
