#include "host/os/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

namespace hotwick::os {
namespace {

constexpr std::string_view kReplacement = "\xef\xbf\xbd";
constexpr std::string_view kEllipsis = "…";

struct Character {
  std::string_view bytes;
  uint32_t code = 0;  // The byte itself when it is not valid.
  bool valid = false;
};

// `text` is not empty.
Character TakeCharacter(std::string_view& text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  Character result{text.substr(0, 1), lead, lead < 0x80};
  const size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
  if (lead >= 0xc2 && lead <= 0xf4 && length <= text.size()) {
    constexpr std::array<uint32_t, 5> kLowest = {0, 0, 0x80, 0x800, 0x10000};
    uint32_t code = lead & (0x7fU >> length);
    bool continued = true;
    for (const char byte : text.substr(1, length - 1)) {
      continued = continued && (byte & 0xc0) == 0x80;
      code = code << 6 | (byte & 0x3f);
    }
    const bool surrogate = code >= 0xd800 && code <= 0xdfff;
    if (continued && code >= kLowest[length] && code <= 0x10ffff && !surrogate) {
      result = {text.substr(0, length), code, true};
    }
  }
  text.remove_prefix(result.bytes.size());
  return result;
}

bool IsControl(uint32_t code) {
  return code < 0x20 || (code >= 0x7f && code <= 0x9f) || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

std::string_view ShortEscape(uint32_t code) {
  return code == '\n' ? "\\n" : code == '\r' ? "\\r" : code == '\t' ? "\\t" : "";
}

// East Asian scripts and emoji take two columns.
size_t ColumnsOf(const Character& character) {
  constexpr std::array<std::pair<uint32_t, uint32_t>, 7> kWide = {{{0x1100, 0x115f},
                                                                   {0x2e80, 0xa4cf},
                                                                   {0xac00, 0xd7a3},
                                                                   {0xf900, 0xfaff},
                                                                   {0xff01, 0xff60},
                                                                   {0x1f300, 0x1faff},
                                                                   {0x20000, 0x3fffd}}};
  const auto holds = [code = character.code](const auto& range) {
    return code >= range.first && code <= range.second;
  };
  return std::any_of(kWide.begin(), kWide.end(), holds) ? 2 : 1;
}

}  // namespace

std::string TerminalSafe(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const Character next = TakeCharacter(text);
    if (next.valid && !IsControl(next.code)) {
      result += next.bytes;
    } else if (const std::string_view escape = ShortEscape(next.code); !escape.empty()) {
      result += escape;
    } else if (next.bytes.size() == 1) {
      result += fmt::format("\\x{:02x}", next.code);
    } else {
      result += fmt::format("\\u{:04x}", next.code);
    }
  }
  return result;
}

std::string ValidUtf8(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const Character next = TakeCharacter(text);
    result += next.valid ? next.bytes : kReplacement;
  }
  return result;
}

std::string JsonString(std::string_view text) {
  const auto is_plain = [](char byte) {
    return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
  };
  const size_t plain = std::find_if_not(text.begin(), text.end(), is_plain) - text.begin();
  std::string result;
  result.reserve(text.size() + 2);
  result.append(1, '"').append(text.substr(0, plain));
  for (text.remove_prefix(plain); !text.empty();) {
    const Character next = TakeCharacter(text);
    if (!next.valid) {
      result += kReplacement;
    } else if (const std::string_view escape = ShortEscape(next.code); !escape.empty()) {
      result += escape;
    } else if (IsControl(next.code)) {
      result += fmt::format("\\u{:04x}", next.code);
    } else {
      if (next.code == '"' || next.code == '\\') result += '\\';
      result += next.bytes;
    }
  }
  result += '"';
  return result;
}

size_t Columns(std::string_view text) {
  size_t columns = 0;
  while (!text.empty()) columns += ColumnsOf(TakeCharacter(text));
  return columns;
}

std::string KeepStart(std::string_view text, size_t columns) {
  if (Columns(text) <= columns) return std::string(text);
  if (columns == 0) return {};
  std::string result;
  for (size_t used = 1;;) {
    const Character next = TakeCharacter(text);
    used += ColumnsOf(next);
    if (used > columns) return result.append(kEllipsis);
    result += next.bytes;
  }
}

std::string KeepEnd(std::string_view text, size_t columns) {
  size_t left = Columns(text);
  if (left <= columns) return std::string(text);
  if (columns == 0) return {};
  while (left >= columns) left -= ColumnsOf(TakeCharacter(text));
  return std::string(kEllipsis).append(text);
}

}  // namespace hotwick::os
