#pragma once

// Tests on the program's strings, on characters, and on an expression's own texts.

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <string_view>

#include "agent/probe/inspector.h"
#include "wire/probe_program.h"

namespace hotwick::agent {

// A string, a text, a character, or an enum's constant.
bool IsTextual(const Value& value);

// A textual value in UTF-16, of which a window is read at a time.
class Units {
 public:
  static constexpr size_t kWindow = 1024;

  Units(Inspector& inspector, const Value& value);

  size_t size() const { return size_; }
  // As many as there are from `start` on, up to `count` and kWindow. They last until the next call.
  std::u16string_view Read(size_t start, size_t count = kWindow);

 private:
  Inspector& inspector_;
  const Value& value_;
  size_t size_ = 0;
  std::array<char16_t, kWindow> window_;
};

// How far into a string a test looks.
inline constexpr size_t kMaxTestedUnits = size_t{64} << 10;

// Below 0, 0 or above, by UTF-16 units. Each of these is none where a string is too long to tell.
std::optional<int> CompareStrings(Units& one, Units& other);
// `op` is kContains, kStartsWith, kEndsWith or kMatches.
std::optional<bool> TestString(wire::Op op, Units& text, Units& part);

// Writes the whole characters that fit, and takes them off `units`. A lone surrogate is U+FFFD.
std::string_view ToUtf8(std::u16string_view& units, std::span<char> out);

}  // namespace hotwick::agent
