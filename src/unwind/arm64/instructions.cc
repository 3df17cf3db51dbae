#include "unwind/instructions.h"

#include "unwind/arm64/frame_effects.h"

namespace hotwick::unwind {

using arm64::Decode;
using arm64::kInstructionBytes;
using Kind = arm64::Instruction::Kind;

std::optional<Rule> EpilogRule(const Memory& memory, uintptr_t address, uintptr_t begin,
                               uintptr_t end) {
  constexpr uintptr_t kLongest = 16 * kInstructionBytes;
  arm64::FrameEffects effects;
  for (uintptr_t pc = address; pc < end && pc - address < kLongest; pc += kInstructionBytes) {
    const auto instruction = Decode(memory, pc);
    if (!instruction || !effects.sp_known || effects.sp < 0) break;
    const bool jumps_out =
        instruction->kind == Kind::kJump && pc + instruction->immediate - begin >= end - begin;
    // An indirect jump with nothing popped before it may be that of a switch.
    if (instruction->kind == Kind::kReturn || jumps_out ||
        (instruction->kind == Kind::kIndirectJump && effects.sp > 0)) {
      return effects.RuleFor(effects.sp, 0);
    }
    if (instruction->changes_flow()) break;
    effects.Add(*instruction, Kind::kLoad);
  }
  return std::nullopt;
}

bool FollowsCall(const Memory& memory, uintptr_t address) {
  const auto before = Decode(memory, address - kInstructionBytes);
  return address % kInstructionBytes == 0 && before && before->kind == Kind::kCall;
}

}  // namespace hotwick::unwind
