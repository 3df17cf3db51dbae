#include "rewrite/bytecode/instruction.h"

#include <string_view>

namespace hotwick::bytecode {
namespace {

// By opcode, twenty to a row. 0 where it varies.
constexpr std::string_view kSizes =
    "11111111111111112323"
    "32222211111111111111"
    "11111111111111222221"
    "11111111111111111111"
    "11111111111111111111"
    "11111111111111111111"
    "11111111111131111111"
    "11111111111113333333"
    "33333333320011111133"
    "33333553231133110433"
    "55";
static_assert(kSizes.size() == kJsrW + 1);

// The opcode and its padding.
size_t SwitchHead(uint32_t pc) { return 4 - pc % 4; }

// Negative if the instruction is malformed.
int64_t VariableSize(Bytes rest, uint32_t pc) {
  Reader reader(rest);
  if (rest[0] == kWide) return (reader.U2() & 0xff) == kIinc ? 6 : 4;
  const auto head = static_cast<int64_t>(SwitchHead(pc));
  reader.Take(head + 4);
  const int64_t first = static_cast<int32_t>(reader.U4());
  if (rest[0] == kLookupswitch) return first < 0 ? -1 : head + 8 + 8 * first;
  const int64_t last = static_cast<int32_t>(reader.U4());
  return last < first ? -1 : head + 12 + 4 * (last - first + 1);
}

void SetShortForm(Instruction& instruction, uint8_t plain, uint8_t first) {
  const int number = instruction.opcode - first;
  instruction.opcode = static_cast<uint8_t>(plain + number / 4);
  instruction.operand = static_cast<uint16_t>(number % 4);
}

}  // namespace

size_t Instruction::TargetCount() const {
  if (opcode == kTableswitch) return 1 + (bytes.size() - SwitchHead(pc) - 12) / 4;
  if (opcode == kLookupswitch) return 1 + (bytes.size() - SwitchHead(pc) - 8) / 8;
  return is_branch() ? 1 : 0;
}

size_t Instruction::TargetAt(size_t index) const {
  if (!is_switch()) return 1;
  if (index == 0) return SwitchHead(pc);
  return SwitchHead(pc) + (opcode == kTableswitch ? 8 + 4 * index : 4 + 8 * index);
}

int64_t Instruction::Target(size_t index) const {
  Reader reader(bytes.subspan(TargetAt(index)));
  if (bytes.size() == 3) return int64_t{pc} + static_cast<int16_t>(reader.U2());
  return int64_t{pc} + static_cast<int32_t>(reader.U4());
}

std::optional<Instruction> Decode(Bytes code, uint32_t pc) {
  if (pc >= code.size() || code[pc] >= kSizes.size()) return {};
  const Bytes rest = code.subspan(pc);
  const uint8_t opcode = rest[0];
  const int64_t size = kSizes[opcode] == '0' ? VariableSize(rest, pc) : kSizes[opcode] - '0';
  if (size < 0 || static_cast<size_t>(size) > rest.size()) return {};

  Instruction instruction{pc, rest.first(size), opcode};
  Reader operands(instruction.bytes.subspan(1));
  if (opcode == kWide) instruction.opcode = operands.U1();
  instruction.operand = size == 2 || opcode == kIinc ? operands.U1() : operands.U2();
  if (opcode == kWide && !instruction.is_load() && !instruction.is_store() &&
      instruction.opcode != kIinc && instruction.opcode != kRet) {
    return {};
  }
  if (opcode >= kIload0 && opcode <= kAload3) SetShortForm(instruction, kIload, kIload0);
  if (opcode >= kIstore0 && opcode <= kAstore3) SetShortForm(instruction, kIstore, kIstore0);
  if (opcode == kLdcW || opcode == kLdc2W) instruction.opcode = kLdc;
  if (opcode == kGotoW) instruction.opcode = kGoto;
  if (opcode == kJsrW) instruction.opcode = kJsr;
  return instruction;
}

}  // namespace hotwick::bytecode
