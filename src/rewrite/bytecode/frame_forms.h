#pragma once

// The first byte of an entry of StackMapTable.

#include <cstdint>

namespace hotwick::bytecode {

// The forms below this are a distance, with the same locals and an empty stack. As many again have
// one item on the stack.
inline constexpr uint8_t kShortForms = 64;
inline constexpr uint8_t kSameLocalsOneItem = 247;
// The three forms below this remove locals, and the three above it add some.
inline constexpr uint8_t kSameFrame = 251;
inline constexpr uint8_t kFullFrame = 255;

}  // namespace hotwick::bytecode
