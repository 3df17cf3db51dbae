#include "unwind/cfi_program.h"

namespace hotwick::unwind {
namespace {

// DW_CFA_*. The last three keep an operand in their low six bits.
enum Opcode : uint8_t {
  kNop = 0x00,
  kAdvance1 = 0x02,
  kAdvance2 = 0x03,
  kAdvance4 = 0x04,
  kOffsetExtended = 0x05,
  kRestoreExtended = 0x06,
  kUndefined = 0x07,
  kSameValue = 0x08,
  kInRegister = 0x09,
  kRememberState = 0x0a,
  kRestoreState = 0x0b,
  kDefCfa = 0x0c,
  kDefCfaRegister = 0x0d,
  kDefCfaOffset = 0x0e,
  kDefCfaExpression = 0x0f,
  kExpression = 0x10,
  kOffsetExtendedSigned = 0x11,
  kDefCfaSigned = 0x12,
  kDefCfaOffsetSigned = 0x13,
  kValOffset = 0x14,
  kValOffsetSigned = 0x15,
  kValExpression = 0x16,
  kNegateReturnState = 0x2d,
  kGnuArgsSize = 0x2e,
  kAdvance = 0x40,
  kOffset = 0x80,
  kRestore = 0xc0,
};
constexpr uint8_t kOperandMask = 0x3f;

// DW_OP_*.
constexpr uint8_t kOpDeref = 0x06;
constexpr uint8_t kOpAnd = 0x1a;
constexpr uint8_t kOpLiteral0 = 0x30;
constexpr uint8_t kOpRegisterOffset0 = 0x70;

constexpr auto kFpNumber = static_cast<uint8_t>(kFramePointer);
constexpr auto kReturnNumber = static_cast<uint8_t>(kReturnAddress);
constexpr int32_t kWordBytes = sizeof(uintptr_t);

}  // namespace

std::optional<Rule> CfiProgram::Run(DwarfCursor common, DwarfCursor own) {
  for (DwarfCursor* code : {&common, &own}) {
    initial_ = row_;
    while (!code->done() && location_ <= instruction_) {
      if (!Execute(*code)) return std::nullopt;
    }
    if (code->failed()) return std::nullopt;
  }
  if (row_.outermost) return Rule{.cfa = Rule::Cfa::kOutermost};
  if (!row_.cfa_known || !row_.fp_known || !row_.return_known) return std::nullopt;
  return row_.rule;
}

bool CfiProgram::Execute(DwarfCursor& code) {
  const auto byte = code.Fixed<uint8_t>();
  const uint8_t operand = byte & kOperandMask;
  switch (byte > kOperandMask ? byte - operand : byte) {
    case kNop:
    case kNegateReturnState:  // Every return address loses its signature anyway.
      return true;
    case kAdvance:
      location_ += units_.code * operand;
      return true;
    case kAdvance1:
      location_ += units_.code * code.Fixed<uint8_t>();
      return true;
    case kAdvance2:
      location_ += units_.code * code.Fixed<uint16_t>();
      return true;
    case kAdvance4:
      location_ += units_.code * code.Fixed<uint32_t>();
      return true;
    case kOffset:
      SetSaved(operand, code.Unsigned());
      return true;
    case kRestore:
      Restore(operand, initial_);
      return true;
    case kRememberState:
      if (remembered_count_ == remembered_.size()) return false;
      remembered_[remembered_count_++] = row_;
      return true;
    case kRestoreState:
      if (remembered_count_ == 0) return false;
      row_ = remembered_[--remembered_count_];
      return true;
    case kGnuArgsSize:
      code.Unsigned();
      return true;
    default:
      return ExecuteOnCfa(byte, code) || ExecuteOnRegister(byte, code);
  }
}

bool CfiProgram::ExecuteOnCfa(uint8_t opcode, DwarfCursor& code) {
  if (opcode == kDefCfa || opcode == kDefCfaSigned || opcode == kDefCfaRegister) {
    SetCfaBase(code.Unsigned());
  }
  switch (opcode) {
    case kDefCfaRegister:
      return true;
    case kDefCfa:
    case kDefCfaOffset:
      row_.rule.cfa_offset = static_cast<int32_t>(code.Unsigned());
      return true;
    case kDefCfaSigned:
    case kDefCfaOffsetSigned:
      row_.rule.cfa_offset =
          static_cast<int32_t>(static_cast<uint64_t>(code.Signed()) * units_.data);
      return true;
    case kDefCfaExpression:
      SetCfaExpression(code.Take(code.Unsigned()));
      return true;
    default:
      return false;
  }
}

bool CfiProgram::ExecuteOnRegister(uint8_t opcode, DwarfCursor& code) {
  const uint64_t number = code.Unsigned();
  switch (opcode) {
    case kOffsetExtended:
      SetSaved(number, code.Unsigned());
      return true;
    case kOffsetExtendedSigned:
      SetSaved(number, code.Signed());
      return true;
    case kRestoreExtended:
      Restore(number, initial_);
      return true;
    case kUndefined:
    case kSameValue:
      Restore(number, Row{});
      if (number == kReturnNumber) row_.outermost = opcode == kUndefined;
      return true;
    case kExpression:
      SetSavedExpression(number, code.Take(code.Unsigned()));
      return true;
    case kValExpression:
      code.Take(code.Unsigned());
      SetUnfollowed(number);
      return true;
    case kInRegister:
    case kValOffset:
    case kValOffsetSigned:
      code.Unsigned();
      SetUnfollowed(number);
      return true;
    default:
      return false;
  }
}

void CfiProgram::SetCfaBase(uint64_t number) {
  row_.cfa_known = number < kRegisterCount;
  row_.rule.cfa = Rule::Cfa::kOffset;
  row_.rule.base = row_.cfa_known ? static_cast<Register>(number) : kStackPointer;
}

// Follows the two shapes that toolchains emit, and nothing else.
void CfiProgram::SetCfaExpression(DwarfCursor expression) {
  SetCfaBase(expression.Fixed<uint8_t>() - kOpRegisterOffset0);
  row_.rule.cfa_offset = static_cast<int32_t>(expression.Signed());
  const auto next = expression.Fixed<uint8_t>();
  if (next == kOpDeref && expression.done()) {
    row_.rule.cfa = Rule::Cfa::kLoaded;
  } else if (next == kOpRegisterOffset0 + kReturnNumber) {
    // A PLT entry: 16 bytes, with one more word pushed from some offset on.
    const bool is_plt = expression.Signed() == 0 &&
                        expression.Fixed<uint8_t>() == kOpLiteral0 + 15 &&
                        expression.Fixed<uint8_t>() == kOpAnd;
    const unsigned pushed_from = expression.Fixed<uint8_t>() - kOpLiteral0;
    if (!is_plt || row_.rule.cfa_offset != kWordBytes) {
      row_.cfa_known = false;
    } else if (instruction_ % 16 >= pushed_from) {
      row_.rule.cfa_offset += kWordBytes;
    }
  } else {
    row_.cfa_known = false;
  }
  if (expression.failed()) row_.cfa_known = false;
}

void CfiProgram::SetSaved(uint64_t number, uint64_t units) {
  const auto offset = static_cast<int32_t>(units * units_.data);
  if (number == kReturnNumber) {
    row_.rule.return_offset = offset;
    row_.return_known = true;
    row_.outermost = false;
  } else if (number == kFpNumber) {
    row_.rule.fp = Rule::Fp::kAtCfa;
    row_.rule.fp_offset = offset;
    row_.fp_known = true;
  }
}

void CfiProgram::SetSavedExpression(uint64_t number, DwarfCursor expression) {
  SetUnfollowed(number);
  if (number != kFpNumber || expression.Fixed<uint8_t>() != kOpRegisterOffset0 + kFpNumber) return;
  row_.rule.fp = Rule::Fp::kAtFp;
  row_.rule.fp_offset = static_cast<int32_t>(expression.Signed());
  row_.fp_known = expression.done() && !expression.failed();
}

void CfiProgram::SetUnfollowed(uint64_t number) {
  if (number == kReturnNumber) row_.return_known = false;
  if (number == kFpNumber) row_.fp_known = false;
}

void CfiProgram::Restore(uint64_t number, const Row& from) {
  if (number == kReturnNumber) {
    row_.rule.return_offset = from.rule.return_offset;
    row_.return_known = from.return_known;
    row_.outermost = from.outermost;
  } else if (number == kFpNumber) {
    row_.rule.fp = from.rule.fp;
    row_.rule.fp_offset = from.rule.fp_offset;
    row_.fp_known = from.fp_known;
  }
}

}  // namespace hotwick::unwind
