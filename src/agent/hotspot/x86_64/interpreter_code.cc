// The part of InterpreterMap that knows how frames begin and end.

#include <algorithm>
#include <string_view>

#include "agent/hotspot/interpreter_map.h"

namespace hotwick::hotspot {
namespace {

// `range` must be in the code cache.
std::string_view Bytes(CodePaths::Range range) {
  return {reinterpret_cast<const char*>(range.start), range.end - range.start};
}

// The register that a move between two of them sets.
uint8_t MoveTarget(const std::optional<Instruction>& instruction) {
  if (!instruction || !instruction->wide || instruction->rm == kNoRegister) return kNoRegister;
  if (instruction->opcode == 0x8b) return instruction->reg;
  return instruction->opcode == 0x89 ? instruction->rm : kNoRegister;
}

// The end of the indirect jump that the code from `pc` on leads to, or else `limit`.
uintptr_t EndOfExit(const CodeCache& code, uintptr_t pc, uintptr_t limit) {
  while (const auto instruction = pc < limit ? Decode(code, pc) : std::nullopt) {
    pc += instruction->size;
    if (instruction->is_indirect_jump() || instruction->is_return()) break;
  }
  return std::min(pc, limit);
}

}  // namespace

// A frame starts with `push rax` (the return address), `push rbp` and `mov rbp, rsp`.
void InterpreterMap::AddEntry(const CodeCache& code, CodePaths::Range codelet) {
  constexpr std::string_view kPushes = "\x50\x55\x48";
  constexpr size_t kSequenceBytes = 5;
  const std::string_view bytes = Bytes(codelet);
  for (size_t at = 0; (at = bytes.find(kPushes, at)) != std::string_view::npos; ++at) {
    if (MoveTarget(Decode(code, codelet.start + at + 2)) != kRbp) continue;
    codelet.end = codelet.start + at + kSequenceBytes;
    break;
  }
  Add({codelet, Part::kEntry});
}

// A frame ends with `leave`, a pop of the return address, and a move of the caller's sp to rsp.
void InterpreterMap::AddExits(const CodeCache& code, CodePaths::Range codelet) {
  const std::string_view bytes = Bytes(codelet);
  for (size_t at = 0; (at = bytes.find('\xc9', at)) != std::string_view::npos;) {
    const uintptr_t pc = codelet.start + ++at;
    const auto pop = Decode(code, pc);
    if (!pop || pop->opcode >> 3 != 0x58 >> 3) continue;
    if (MoveTarget(Decode(code, pc + pop->size)) != kRsp) continue;
    Add({{pc, EndOfExit(code, pc, codelet.end)}, Part::kExit});
  }
}

}  // namespace hotwick::hotspot
