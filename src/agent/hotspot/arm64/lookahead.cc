#include "agent/hotspot/arm64/lookahead.h"

namespace hotwick::hotspot {
namespace {

using Kind = Instruction::Kind;
using Origin = Value::Origin;

// Frames that are too large for an immediate have their size in a register.
Value Sum(const Value& base, const Value& amount, intptr_t sign) {
  if (amount.origin != Origin::kConstant) return {};
  return base.Plus(sign * static_cast<intptr_t>(amount.number));
}

Value Insert(Value value, const Instruction& instruction) {
  if (value.origin != Origin::kConstant) return {};
  value.number &= ~(uintptr_t{0xffff} << instruction.shift);
  value.number |= static_cast<uintptr_t>(instruction.immediate) << instruction.shift;
  return value;
}

}  // namespace

void Lookahead::Start(const unwind::FrameContext& frame, const unwind::Registers* registers,
                      const unwind::MemoryCopy& stack, Range range) {
  Begin(frame, stack, range);
  if (registers == nullptr) return;
  for (uint8_t number = 0; number < kFpNumber; ++number) {
    Set(number, {registers->values[number], 0, Origin::kOther});
  }
  Set(kLr, {registers->values[kLr], 0, Origin::kLink});
}

std::optional<Lookahead::Stop> Lookahead::Next() {
  return Follow([this] { return Advance(); });
}

std::optional<Lookahead::Stop> Lookahead::Advance() {
  const uintptr_t address = pc();
  const auto instruction = Decode(code_, address);
  if (!instruction) {
    GiveUpPath();
    return std::nullopt;
  }
  Pass(kInstructionBytes);
  switch (instruction->kind) {
    case Kind::kReturn:
      Set(kLr, reg(instruction->base));
      return Stop::kReturn;
    case Kind::kCall:
      Set(kLr, {});
      Set(0, {});
      return Stop::kCall;
    case Kind::kIndirectJump:
      if (!IsFarJump(address, instruction->base)) return JumpIndirectly(reg(instruction->base));
      GiveUpPath();
      break;
    case Kind::kJump:
    case Kind::kBranch:
      Jump(address + instruction->immediate, instruction->kind == Kind::kJump);
      break;
    case Kind::kLoad:
    case Kind::kStore:
      Transfer(*instruction);
      break;
    default:
      Set(instruction->target, ResultOf(*instruction));
      if (instruction->kind == Kind::kOther) Set(instruction->second, {});
      break;
  }
  return std::nullopt;
}

// `adrp`, `add` and `br` are a direct jump to another blob, which one instruction cannot reach.
bool Lookahead::IsFarJump(uintptr_t jump, uint8_t through) const {
  const auto page = Decode(code_, jump - 2 * kInstructionBytes);
  const auto add = Decode(code_, jump - kInstructionBytes);
  return page && page->kind == Kind::kPage && page->target == through && add &&
         add->Adds(through, through);
}

Value Lookahead::ResultOf(const Instruction& instruction) const {
  const Value base = reg(instruction.base);
  switch (instruction.kind) {
    case Kind::kConstant:
      return {static_cast<uintptr_t>(instruction.immediate), 0, Origin::kConstant};
    case Kind::kInsert:
      return Insert(reg(instruction.target), instruction);
    case Kind::kAdd:
      return instruction.immediate == 0 ? base : base.Plus(instruction.immediate);
    case Kind::kAddRegister:
      return Sum(base, reg(instruction.second), 1);
    case Kind::kSubtractRegister:
      return Sum(base, reg(instruction.second), -1);
    case Kind::kAnd:
      return base.And(instruction.immediate);
    default:
      return {};
  }
}

void Lookahead::Transfer(const Instruction& instruction) {
  const Value base = reg(instruction.base);
  // Any other base may be stale, and a store through it would hide a slot that is needed.
  const bool on_stack = instruction.base == kSpNumber || base.origin == Origin::kSp;
  Value address = base.Plus(instruction.immediate);
  for (const uint8_t number : {instruction.target, instruction.second}) {
    if (number != kNoRegister && instruction.kind == Kind::kLoad) {
      Set(number, Load(address));
    } else if (number != kNoRegister && on_stack) {
      Save(address, reg(number));
    }
    address = address.Plus(sizeof(uintptr_t));
  }
  if (instruction.advance != 0) Set(instruction.base, base.Plus(instruction.advance));
}

}  // namespace hotwick::hotspot
