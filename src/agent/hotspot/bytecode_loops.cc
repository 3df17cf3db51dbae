#include "agent/hotspot/bytecode_loops.h"

#include <algorithm>
#include <array>
#include <optional>

namespace hotwick::hotspot {
namespace {

using Code = std::span<const uint8_t>;

constexpr size_t kMaxLoopBytes = 128;

enum Opcode : uint8_t {
  kPushOne = 0x04,
  kPushShort = 0x11,
  kLoadInt = 0x15,
  kLoadInt0 = 0x1a,
  kLoadInt3 = 0x1d,
  kIncrement = 0x84,
  kIfZero = 0x99,
  kIfNotLess = 0xa2,
  kGoto = 0xa7,
  kReturnInt = 0xac,
  kReturn = 0xb1,
  kInvokeSpecial = 0xb7,
  kInvokeStatic = 0xb8,
  kThrow = 0xbf,
  kWide = 0xc4,
  kIfNull = 0xc6,
  kIfNotNull = 0xc7,
};

// The size of each opcode up to `last`. It is 0 for switches, subroutines and far jumps.
struct Sizes {
  uint8_t last, bytes;
};
constexpr auto kSizes = std::to_array<Sizes>(
    {{0x0f, 1}, {0x10, 2}, {0x11, 3}, {0x12, 2}, {0x14, 3}, {0x19, 2}, {0x35, 1},
     {0x3a, 2}, {0x83, 1}, {0x84, 3}, {0x98, 1}, {0xa7, 3}, {0xab, 0}, {0xb1, 1},
     {0xb8, 3}, {0xba, 5}, {0xbb, 3}, {0xbc, 2}, {0xbd, 3}, {0xbf, 1}, {0xc1, 3},
     {0xc3, 1}, {0xc5, 4}, {0xc7, 3}, {0xff, 0}});

struct Instruction {
  uint8_t opcode;
  uint16_t operand;
  size_t next;
  std::optional<size_t> target;

  bool jumps_back() const { return target && *target < next; }
  bool Is(uint8_t first, uint8_t last) const { return first <= opcode && opcode <= last; }
};

std::optional<Instruction> Decode(Code code, size_t at) {
  if (at >= code.size()) return std::nullopt;
  const uint8_t opcode = code[at];
  size_t size = std::ranges::lower_bound(kSizes, opcode, {}, &Sizes::last)->bytes;
  if (opcode == kWide && at + 1 < code.size() && code[at + 1] == kIncrement) size += 2;
  if (size == 0 || size > code.size() - at) return std::nullopt;
  const auto operand = static_cast<uint16_t>(size < 3 ? 0 : code[at + 1] << 8 | code[at + 2]);
  Instruction instruction{opcode, operand, at + size, {}};
  if (instruction.Is(kIfZero, kGoto) || instruction.Is(kIfNull, kIfNotNull)) {
    instruction.target = at + static_cast<int16_t>(operand);
    if (*instruction.target >= code.size()) return std::nullopt;
  }
  return instruction;
}

// Whether `for (...; i < constant; ...)` starts here, and so runs its body when it is entered.
bool StartsFixedLoop(Code code, size_t at) {
  const auto load = Decode(code, at);
  if (!load || (load->opcode != kLoadInt && !load->Is(kLoadInt0, kLoadInt3))) return false;
  const auto bound = Decode(code, load->next);
  if (!bound || !bound->Is(kPushOne, kPushShort)) return false;
  const auto test = Decode(code, bound->next);
  if (!test || test->opcode != kIfNotLess || !test->target || test->jumps_back()) return false;
  const auto last = Decode(code, *test->target - 3);
  return last && last->opcode == kGoto && last->target == at;
}

// Whether every way from `head` to a jump back passes a heavy call, or a fixed inner loop, which
// is itself held to that.
bool IsPaced(Code code, size_t head, size_t end, const Callees& callees) {
  if (end - head > kMaxLoopBytes) return false;
  std::array<bool, kMaxLoopBytes> reached{true};
  for (size_t at = head; at < end; ++at) {
    if (!reached[at - head] || (at != head && StartsFixedLoop(code, at))) continue;
    const auto step = Decode(code, at);
    if (!step || step->jumps_back()) return false;
    if (step->Is(kInvokeSpecial, kInvokeStatic) && callees.IsHeavy(step->operand)) continue;
    if (step->target && *step->target < end) reached[*step->target - head] = true;
    const bool leaves =
        step->opcode == kGoto || step->opcode == kThrow || step->Is(kReturnInt, kReturn);
    if (!leaves && step->next < end) reached[step->next - head] = true;
  }
  return true;
}

}  // namespace

bool MayLoopByItself(Code code, size_t position, const Callees& callees) {
  for (size_t at = 0; at < code.size();) {
    const auto step = Decode(code, at);
    if (!step) return true;
    if (step->target && step->jumps_back() && at >= position) {
      if (!IsPaced(code, *step->target, step->next, callees)) return true;
      if (*step->target < position) {
        // The loops behind are then ahead too.
        position = *step->target;
        at = 0;
        continue;
      }
    }
    at = step->next;
  }
  return false;
}

}  // namespace hotwick::hotspot
