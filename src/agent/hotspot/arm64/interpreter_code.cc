// The part of InterpreterMap that knows how frames begin and end.

#include <algorithm>

#include "agent/hotspot/interpreter_map.h"

namespace hotwick::hotspot {
namespace {

using Kind = Instruction::Kind;

constexpr int64_t kWord = sizeof(uintptr_t);

Instruction At(const CodeCache& code, uintptr_t pc) {
  return Decode(code, pc).value_or(Instruction{});
}

// The end of the return or indirect jump that the code from `pc` on leads to, or else `limit`.
uintptr_t EndOfExit(const CodeCache& code, uintptr_t pc, uintptr_t limit) {
  for (; pc < limit; pc += kInstructionBytes) {
    const Kind kind = At(code, pc).kind;
    if (kind == Kind::kReturn || kind == Kind::kIndirectJump) return pc + kInstructionBytes;
  }
  return limit;
}

}  // namespace

// A frame is filled in any order. Near the end fp is pointed into it, and then the caller's sp is
// stored in the word below fp, as the second of a pair.
void InterpreterMap::AddEntry(const CodeCache& code, CodePaths::Range codelet) {
  std::optional<int64_t> fp;
  for (uintptr_t pc = codelet.start; pc < codelet.end; pc += kInstructionBytes) {
    const Instruction at = At(code, pc);
    if (at.Adds(kFpNumber, kSpNumber) && at.immediate > 0) fp = at.immediate;
    if (at.kind == Kind::kStore && at.base == kSpNumber && at.immediate + 2 * kWord == fp &&
        at.second != kNoRegister) {
      sender_sp_register_ = static_cast<unwind::Register>(at.second);
      codelet.end = pc + kInstructionBytes;
    }
  }
  Add({codelet, Part::kEntry});
}

// A frame ends with `mov sp, fp`, a pop of fp and lr, and soon a move of the caller's sp to sp.
void InterpreterMap::AddExits(const CodeCache& code, CodePaths::Range codelet) {
  constexpr uintptr_t kSoon = 8 * kInstructionBytes;
  for (uintptr_t pc = codelet.start; pc < codelet.end; pc += kInstructionBytes) {
    const uintptr_t pop = pc + kInstructionBytes;
    if (!At(code, pc).Adds(kSpNumber, kFpNumber) || At(code, pop).target != kFpNumber) continue;
    for (uintptr_t next = pop; next < std::min(pop + kSoon, codelet.end);
         next += kInstructionBytes) {
      const Instruction at = At(code, next);
      if (at.target != kSpNumber || at.base == kSpNumber) continue;
      Add({{pop, EndOfExit(code, pop, codelet.end)}, Part::kExit});
      break;
    }
  }
}

}  // namespace hotwick::hotspot
