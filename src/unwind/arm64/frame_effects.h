#pragma once

#include <cstdint>
#include <optional>

#include "unwind/arm64/decoder.h"
#include "unwind/rule.h"

namespace hotwick::unwind::arm64 {

// What a straight run of instructions does to the stack. Offsets are from the sp before the first.
struct FrameEffects {
  int64_t sp = 0;
  std::optional<int64_t> fp;  // Where the frame pointer has been pointed.
  // Where each was first stored or loaded.
  std::optional<int64_t> fp_slot;
  std::optional<int64_t> lr_slot;
  bool sp_known = true;

  // Only transfers of kind `followed` count for the slots.
  void Add(const Instruction& instruction, Instruction::Kind followed) {
    if (instruction.kind == followed && instruction.base == kSp && sp_known) {
      NoteSlot(instruction.target, sp + instruction.immediate);
      NoteSlot(instruction.second, sp + instruction.immediate + 8);
    }
    if (instruction.Adds(kFp, kSp) && sp_known) fp = sp + instruction.immediate;
    sp += instruction.StackChange();
    sp_known &= instruction.target != kSp || instruction.Adds(kSp, kSp);
  }

  // For a caller whose sp is at offset `cfa`, with the stack pointer now at offset `from`.
  Rule RuleFor(int64_t cfa, int64_t from) const {
    Rule rule = Rule::JustCalled();
    rule.cfa_offset = static_cast<int32_t>(cfa - from);
    if (lr_slot) rule.return_offset = static_cast<int32_t>(*lr_slot - cfa);
    if (fp_slot) {
      rule.fp = Rule::Fp::kAtCfa;
      rule.fp_offset = static_cast<int32_t>(*fp_slot - cfa);
    }
    return rule;
  }

 private:
  void NoteSlot(uint8_t number, int64_t offset) {
    if (number == kFp && !fp_slot) fp_slot = offset;
    if (number == kLr && !lr_slot) lr_slot = offset;
  }
};

}  // namespace hotwick::unwind::arm64
