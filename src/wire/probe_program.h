#pragma once

// A compiled expression: steps for a stack machine. Jumps only go forwards, so a program ends
// within as many steps as it has. It is frozen, like the messages.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "base/text.h"

namespace hotwick::wire {

enum class Op : uint8_t {
  // These push a value.
  kNull = 0,
  kBool = 1,
  kInteger = 2,
  kReal = 3,  // `number` has a double's bits.
  kText = 4,
  kVariable = 5,
  // These replace the top one.
  kField = 6,
  kIsType = 7,  // The text is a glob.
  kNot = 8,
  kNegate = 9,
  // These replace the top two.
  kIndex = 10,
  kAdd = 11,
  kSubtract = 12,
  kMultiply = 13,
  kDivide = 14,
  kRemainder = 15,
  kEqual = 16,
  kNotEqual = 17,
  kLess = 18,
  kLessOrEqual = 19,
  kGreater = 20,
  kGreaterOrEqual = 21,
  kContains = 22,
  kStartsWith = 23,
  kEndsWith = 24,
  kMatches = 25,
  // Each skips `number` steps if the top value decides the answer. kAnd or kOr ends those steps.
  kSkipIfFalse = 26,
  kSkipIfTrue = 27,
  kAnd = 28,
  kOr = 29,
};

struct Instruction {
  Op op = Op::kNull;
  std::array<uint8_t, 3> unused{};
  uint16_t text_start = 0;
  uint16_t text_size = 0;
  int64_t number = 0;
};

// A run of Programs::steps. An empty one is no program.
struct Program {
  uint16_t first = 0;
  uint16_t count = 0;
};

inline constexpr size_t kMaxProgramSteps = 256;
inline constexpr size_t kMaxProgramTextBytes = 2048;
inline constexpr size_t kMaxProgramDepth = 32;  // Values on the machine's stack.

// What all the programs of one probe share.
struct Programs {
  std::array<Instruction, kMaxProgramSteps> steps{};
  std::array<char, kMaxProgramTextBytes> texts{};
  uint16_t step_count = 0;
  uint16_t text_bytes = 0;
  uint32_t unused = 0;

  // Each is empty where it is out of bounds.
  std::span<const Instruction> StepsOf(Program program) const {
    if (size_t{program.first} + program.count > steps.size()) return {};
    return std::span(steps).subspan(program.first, program.count);
  }
  std::string_view TextOf(const Instruction& step) const {
    return base::Head(base::Tail({texts.data(), texts.size()}, step.text_start), step.text_size);
  }
};

}  // namespace hotwick::wire
