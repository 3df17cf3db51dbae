#include "unwind/prolog.h"

#include "unwind/arm64/frame_effects.h"

namespace hotwick::unwind {

Rule PrologRule(const Memory& memory, uintptr_t begin, uintptr_t address) {
  constexpr uintptr_t kLongest = 24 * arm64::kInstructionBytes;
  arm64::FrameEffects effects;
  for (uintptr_t pc = begin; pc < address && pc - begin < kLongest && !effects.fp;
       pc += arm64::kInstructionBytes) {
    const auto instruction = arm64::Decode(memory, pc);
    if (!instruction || instruction->changes_flow()) break;
    effects.Add(*instruction, arm64::Instruction::Kind::kStore);
  }
  Rule rule = effects.RuleFor(0, effects.fp.value_or(effects.sp));
  if (effects.fp) rule.base = kFramePointer;
  return rule;
}

}  // namespace hotwick::unwind
