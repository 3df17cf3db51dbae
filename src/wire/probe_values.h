#pragma once

// How a hit's values are written: a tag, and what the tag says follows. Numbers have 8 bytes, and
// a text is its size in 2 bytes and then UTF-8. It is frozen, like the records.

#include <cstddef>
#include <cstdint>

namespace hotwick::wire {

enum class ValueTag : uint8_t {
  kNull = 0,
  kFalse = 1,
  kTrue = 2,
  kSigned = 3,      // A number.
  kUnsigned = 4,    // A number.
  kDouble = 5,      // A number.
  kFloat = 6,       // The same, of a value that had 4 bytes.
  kString = 7,      // A text, and a number: the UTF-16 units that were left out.
  kName = 8,        // A text: an enum's constant, or the like.
  kUnreadable = 9,  // A text that says why.
  kList = 10,       // Values up to a kEnd.
  kObject = 11,     // A text, its type; then up to a kEnd a kKey and a value for each field.
  kKey = 12,        // A text.
  kEnd = 13,        // A number: the elements or fields that were left out.
};

// What values are cut to.
inline constexpr size_t kMaxShownUnits = 256;
inline constexpr size_t kMaxShownElements = 16;
inline constexpr size_t kMaxShownFields = 16;
inline constexpr int kMaxShownDepth = 2;

}  // namespace hotwick::wire
