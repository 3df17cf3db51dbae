#include "agent/hotspot/x86_64/lookahead.h"

#include <algorithm>

namespace hotwick::hotspot {
namespace {

using Origin = Value::Origin;
using unwind::Register;

constexpr intptr_t kWord = sizeof(uintptr_t);

constexpr std::array kByMachineNumber = {
    Register::kRax, Register::kRcx, Register::kRdx, Register::kRbx, Register::kRsp, Register::kRbp,
    Register::kRsi, Register::kRdi, Register::kR8,  Register::kR9,  Register::kR10, Register::kR11,
    Register::kR12, Register::kR13, Register::kR14, Register::kR15};

// The `add`, `and` and `sub` of opcodes 81 and 83. The others leave no address behind.
Value Calculate(uint8_t operation, const Value& value, intptr_t immediate) {
  if (operation == 0) return value.Plus(immediate);
  if (operation == 5) return value.Plus(-immediate);
  if (operation == 4) return value.And(immediate);
  return {};
}

}  // namespace

void Lookahead::Start(const unwind::FrameContext& frame, const unwind::Registers* registers,
                      const unwind::MemoryCopy& stack, Range range) {
  Begin(frame, stack, range);
  for (uint8_t number = 0; registers != nullptr && number < kNoRegister; ++number) {
    if (!reg(number).known())
      Set(number, {(*registers)[kByMachineNumber[number]], 0, Origin::kOther});
  }
}

std::optional<Lookahead::Stop> Lookahead::Next() {
  return Follow([this] { return Advance(); });
}

std::optional<Lookahead::Stop> Lookahead::Advance() {
  const auto instruction = Decode(code_, pc());
  if (!instruction) {
    GiveUpPath();
    return std::nullopt;
  }
  Pass(instruction->size);
  if (instruction->is_return()) return Stop::kReturn;
  if (instruction->is_indirect_jump()) return JumpIndirectly(Operand(*instruction));
  if (instruction->opcode == 0xe8 && instruction->immediate == 0) {  // It only fetches the pc.
    Push({pc(), 0, Origin::kOther});
  } else if (instruction->is_call()) {
    Set(kRax, {});
    return Stop::kCall;
  } else if (instruction->is_direct_jump() || instruction->is_branch()) {
    Jump(pc() + instruction->immediate, instruction->is_direct_jump());
  } else {
    Execute(*instruction);
  }
  return std::nullopt;
}

// An instruction that is left out may change a register unnoticed. That does no harm, as no such
// register ever becomes sp, fp or a return address.
void Lookahead::Execute(const Instruction& instruction) {
  const uint16_t opcode = instruction.opcode;
  if (opcode >> 3 == 0x50 >> 3) {
    Push(reg(instruction.reg));
  } else if (opcode >> 3 == 0x58 >> 3) {
    const Value value = Pop();
    Set(instruction.reg, value);
  } else if (opcode == 0x68 || opcode == 0x6a || opcode == 0x9c) {  // push a constant; pushf
    Push({});
  } else if (opcode == 0xff && instruction.operation() == 6) {  // push
    Push(Operand(instruction));
  } else if (opcode == 0x8f) {  // pop
    SetOperand(instruction, Pop());
  } else if (opcode == 0x9d) {  // popf
    Pop();
  } else if (opcode == 0xc9) {  // leave
    Set(kRsp, reg(kRbp));
    Set(kRbp, Pop());
  } else if (instruction.wide) {
    ExecuteWide(instruction);
  }
}

void Lookahead::ExecuteWide(const Instruction& instruction) {
  constexpr uint8_t kCompare = 7;
  switch (instruction.opcode) {
    case 0x89:  // mov
      SetOperand(instruction, reg(instruction.reg));
      break;
    case 0x8b:  // mov
      Set(instruction.reg, Operand(instruction));
      break;
    case 0x8d:  // lea
      Set(instruction.reg, reg(instruction.base).Plus(instruction.displacement));
      break;
    case 0x81:
    case 0x83:
      if (instruction.operation() == kCompare) break;
      SetOperand(instruction,
                 Calculate(instruction.operation(), Operand(instruction), instruction.immediate));
      break;
    case 0x01:  // add
    case 0x29:  // sub
      SetOperand(instruction, {});
      break;
    case 0x03:  // add
    case 0x2b:  // sub
      Set(instruction.reg, {});
      break;
    default:
      break;
  }
}

Value Lookahead::Operand(const Instruction& instruction) const {
  if (instruction.rm != kNoRegister) return reg(instruction.rm);
  return Load(reg(instruction.base).Plus(instruction.displacement));
}

void Lookahead::SetOperand(const Instruction& instruction, const Value& value) {
  if (instruction.rm != kNoRegister) {
    Set(instruction.rm, value);
  } else if (instruction.base == kRsp || reg(instruction.base).origin == Origin::kSp) {
    // Any other base may be stale, and a store through it would hide a slot that is needed.
    Save(reg(instruction.base).Plus(instruction.displacement), value);
  }
}

void Lookahead::Push(const Value& value) {
  Set(kRsp, reg(kRsp).Plus(-kWord));
  Save(reg(kRsp), value);
}

Value Lookahead::Pop() {
  const Value value = Load(reg(kRsp));
  Set(kRsp, reg(kRsp).Plus(kWord));
  return value;
}

Caller Lookahead::CallerAtTop() const {
  return {Load(reg(kRsp)), reg(kRsp).Plus(kWord), reg(kRbp)};
}

Value Lookahead::ValueOf(Register name) const {
  return reg(
      static_cast<uint8_t>(std::ranges::find(kByMachineNumber, name) - kByMachineNumber.begin()));
}

}  // namespace hotwick::hotspot
