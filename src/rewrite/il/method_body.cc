#include "rewrite/il/method_body.h"

#include <algorithm>

#include "rewrite/il/body_format.h"

namespace hotwick::rewrite::il {
namespace {

struct Outline {
  MethodHeader header;
  Bytes code;
  bool has_sections = false;
};

Outline ReadOutline(Reader& body) {
  if ((body.Peek() & kFormatMask) == kTinyFormat) return {.code = body.Take(body.Fixed(1) >> 2)};
  const uint32_t flags = body.Fixed(2);
  if ((flags & kFormatMask) != kFatFormat || flags >> kHeaderWordsShift != kFatHeaderWords) {
    return {};
  }
  Outline outline{.has_sections = (flags & kHasSections) != 0};
  outline.header.max_stack = static_cast<uint16_t>(body.Fixed(2));
  outline.header.zeroes_locals = (flags & kZeroesLocals) != 0;
  const uint32_t size = body.Fixed(4);
  outline.header.locals = body.Fixed(4);
  outline.code = body.Take(size);
  return outline;
}

Op TakeOp(Reader& code) {
  const uint32_t first = code.Fixed(1);
  return static_cast<Op>(first == kTwoByteLead ? first << 8 | code.Fixed(1) : first);
}

// A branch's is still relative.
uint32_t TakeOperand(Reader& code, Operand kind) {
  switch (kind) {
    case Operand::kNone:
      return 0;
    case Operand::kByte:
      return code.Fixed(1);
    case Operand::kShort:
      return code.Fixed(2);
    case Operand::kWord:
    case Operand::kTarget:
      return code.Fixed(4);
    case Operand::kLong:
      code.Take(8);
      return 0;
    case Operand::kShortTarget:
      return (code.Fixed(1) ^ 0x80) - 0x80;
    case Operand::kTargets: {
      const uint32_t count = code.Fixed(4);
      code.Take(size_t{count} * 4);
      return count;
    }
    case Operand::kInvalid:
      break;
  }
  code.Fail();
  return 0;
}

bool IsBranch(Op op) {
  return OperandOf(op) == Operand::kTarget || OperandOf(op) == Operand::kShortTarget;
}

bool GoesOn(Op op) {
  if (OperandOf(op) == Operand::kShortTarget) op = LongFormOf(op);
  return op != Op::kRet && op != Op::kThrow && op != Op::kRethrow && op != Op::kBr &&
         op != Op::kLeave && op != Op::kEndfinally && op != Op::kJmp;
}

}  // namespace

Bytes CodeOf(Bytes body) {
  Reader reader(body);
  return ReadOutline(reader).code;
}

bool MethodBody::Read(Bytes bytes) {
  instructions_.Clear();
  clauses_.Clear();
  Reader body(bytes);
  const Outline outline = ReadOutline(body);
  header_ = outline.header;
  code_ = outline.code;
  if (code_.empty() || code_.size() > kMaxCodeBytes) return false;
  for (Reader code(code_); !code.rest().empty();) {
    if (!ReadInstruction(code)) return false;
  }
  if (GoesOn(instructions().back().op) ||
      !std::ranges::all_of(instructions_, [&](const auto& one) { return TargetsAreSound(one); })) {
    return false;
  }
  if (!outline.has_sections) return true;
  body.Take(-code_.size() % 4);
  return ReadSections(body);
}

bool MethodBody::ReadInstruction(Reader& code) {
  const auto here = [&] { return static_cast<uint32_t>(code_.size() - code.rest().size()); };
  Instruction instruction{.offset = here()};
  bool prefixed = false;
  for (;; prefixed = true) {
    instruction.op = TakeOp(code);
    instruction.operand = TakeOperand(code, OperandOf(instruction.op));
    if (!IsPrefix(instruction.op)) break;
    instruction.tail |= instruction.op == Op::kTail;
    instruction.constrained |= instruction.op == Op::kConstrained;
  }
  instruction.size = here() - instruction.offset;
  if (IsBranch(instruction.op)) instruction.operand += instruction.end();
  const bool calls = instruction.op == Op::kCall || instruction.op == Op::kCalli ||
                     instruction.op == Op::kCallvirt;
  if (instruction.tail && !calls) return false;
  if (prefixed && (IsBranch(instruction.op) || instruction.op == Op::kSwitch)) return false;
  return !code.failed() && instructions_.Push(instruction);
}

bool MethodBody::TargetsAreSound(const Instruction& instruction) const {
  if (IsBranch(instruction.op)) return Starts(instruction.operand);
  for (uint32_t i = 0; instruction.op == Op::kSwitch && i < instruction.operand; ++i) {
    if (!Starts(SwitchTarget(instruction, i))) return false;
  }
  return true;
}

bool MethodBody::ReadSections(Reader sections) {
  for (uint32_t flags = kMoreSections; (flags & kMoreSections) != 0;) {
    flags = sections.Fixed(1);
    const bool fat = (flags & kFatSection) != 0;
    const uint32_t size = sections.Fixed(3) & (fat ? UINT32_MAX : UINT8_MAX);
    if ((flags & kSectionKindMask) != kClauseSection) return false;
    // Some compilers leave the section's header out of its size. The runtime divides as this does.
    for (uint32_t i = size / (fat ? kFatClauseBytes : kSmallClauseBytes); i > 0; --i) {
      if (!ReadClause(sections, fat)) return false;
    }
  }
  return !sections.failed();
}

bool MethodBody::ReadClause(Reader& section, bool fat) {
  const size_t wide = fat ? 4 : 2;
  const size_t narrow = fat ? 4 : 1;
  ClauseOf<uint32_t> clause{.kind = static_cast<ClauseKind>(section.Fixed(wide))};
  clause.try_start = section.Fixed(wide);
  clause.try_end = clause.try_start + section.Fixed(narrow);
  clause.handler_start = section.Fixed(wide);
  clause.handler_end = clause.handler_start + section.Fixed(narrow);
  const uint32_t last = section.Fixed(4);
  if (clause.kind == ClauseKind::kFilter) {
    clause.filter = last;
  } else if (clause.kind == ClauseKind::kCatch) {
    clause.caught = last;
  } else if (clause.kind != ClauseKind::kFinally && clause.kind != ClauseKind::kFault) {
    return false;
  }
  const auto spans = [&](uint32_t start, uint32_t end) {
    return start < end && Starts(start) && IndexAt(end);
  };
  return !section.failed() && spans(clause.try_start, clause.try_end) &&
         spans(clause.handler_start, clause.handler_end) && Starts(clause.filter) &&
         clauses_.Push(clause);
}

std::optional<uint32_t> MethodBody::IndexAt(uint32_t offset) const {
  const Instruction* found =
      std::ranges::lower_bound(instructions_, offset, {}, &Instruction::offset);
  if (offset != (found == instructions_.end() ? code_.size() : found->offset)) return std::nullopt;
  return static_cast<uint32_t>(found - instructions_.begin());
}

uint32_t MethodBody::SwitchTarget(const Instruction& instruction, uint32_t index) const {
  const uint32_t at = instruction.end() - 4 * (instruction.operand - index);
  return instruction.end() + Reader(code_.subspan(at)).Fixed(4);
}

}  // namespace hotwick::rewrite::il
