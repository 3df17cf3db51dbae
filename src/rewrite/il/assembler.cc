#include "rewrite/il/assembler.h"

#include <algorithm>

#include "rewrite/il/body_format.h"

namespace hotwick::rewrite::il {
namespace {

constexpr uint32_t kHeaderBytes = 4 * kFatHeaderWords;

}  // namespace

Assembler::Assembler(const MethodBody& original, WovenBody& out) : original_(original), out_(out) {
  out_.map.Clear();
  sound_ = out_.bytes.Resize(kHeaderBytes) && labels_.Resize(original.instructions().size() + 1) &&
           out_.map.Push({0, 0, 1});
  std::ranges::fill(labels_, kUnplaced);
  for (const auto& clause : original.clauses()) {
    AddClause({clause.kind, LabelAt(clause.try_start), LabelAt(clause.try_end),
               LabelAt(clause.handler_start), LabelAt(clause.handler_end), LabelAt(clause.filter),
               clause.caught});
  }
}

Label Assembler::NewLabel() {
  const auto label = static_cast<Label>(labels_.size());
  sound_ &= labels_.Push(kUnplaced);
  return label;
}

void Assembler::Place(Label label) {
  if (sound_) labels_[static_cast<uint32_t>(label)] = size();
}

Label Assembler::Here() {
  const Label label = NewLabel();
  Place(label);
  return label;
}

void Assembler::Emit(Op op) {
  const auto code = static_cast<uint16_t>(op);
  if (code > UINT8_MAX) Put(kTwoByteLead, 1);
  Put(code, 1);
}

void Assembler::Emit(Op op, uint64_t operand) {
  Emit(op);
  Put(operand, static_cast<char>(OperandOf(op)) - '0');
}

void Assembler::Branch(Op op, Label target) {
  Emit(op);
  PutTarget(target, size() + 4);
}

void Assembler::AddClause(const ClauseOf<Label>& clause) { sound_ &= clauses_.Push(clause); }

void Assembler::Begin(const Instruction& instruction) {
  Place(LabelAt(instruction.offset));
  if (instruction.offset != 0) sound_ &= out_.map.Push({instruction.offset, size(), 1});
}

void Assembler::Copy(const Instruction& instruction) {
  switch (OperandOf(instruction.op)) {
    case Operand::kShortTarget:
      return Branch(LongFormOf(instruction.op), LabelAt(instruction.operand));
    case Operand::kTarget:
      return Branch(instruction.op, LabelAt(instruction.operand));
    case Operand::kTargets: {
      Emit(Op::kSwitch);
      Put(instruction.operand, 4);
      const uint32_t end = size() + 4 * instruction.operand;
      for (uint32_t i = 0; i < instruction.operand; ++i) {
        PutTarget(LabelAt(original_.SwitchTarget(instruction, i)), end);
      }
      return;
    }
    default:
      sound_ &= out_.bytes.Append(original_.code().subspan(instruction.offset, instruction.size));
      // Nothing may come between a tail call and its return.
      if (instruction.tail) Emit(Op::kRet);
  }
}

void Assembler::EndOriginal() { Place(static_cast<Label>(original_.instructions().size())); }

bool Assembler::Finish(const MethodHeader& header) {
  if (!sound_ || size() > kMaxCodeBytes) return false;
  for (const Fixup& fixup : fixups_) {
    Patch(kHeaderBytes + fixup.at, OffsetOf(fixup.target) - fixup.origin, 4);
  }
  const uint32_t flags = kFatFormat | kFatHeaderWords << kHeaderWordsShift |
                         (clauses_.empty() ? 0 : kHasSections) |
                         (header.zeroes_locals ? kZeroesLocals : 0);
  Patch(0, flags, 2);
  Patch(2, header.max_stack, 2);
  Patch(4, size(), 4);
  Patch(8, header.locals, 4);
  if (!clauses_.empty()) PutClauses();
  return sound_;
}

uint32_t Assembler::size() const { return static_cast<uint32_t>(out_.bytes.size()) - kHeaderBytes; }

Label Assembler::LabelAt(uint32_t original_offset) const {
  return static_cast<Label>(original_.IndexAt(original_offset).value_or(0));
}

uint32_t Assembler::OffsetOf(Label label) {
  const uint32_t offset = labels_[static_cast<uint32_t>(label)];
  sound_ &= offset != kUnplaced;
  return offset;
}

void Assembler::Put(uint64_t value, size_t bytes) {
  for (; bytes > 0; --bytes, value >>= 8) sound_ &= out_.bytes.Push(static_cast<uint8_t>(value));
}

void Assembler::PutTarget(Label target, uint32_t origin) {
  sound_ &= fixups_.Push({size(), origin, target});
  Put(0, 4);
}

void Assembler::PutClauses() {
  Put(0, -size() % 4);
  Put(kClauseSection | kFatSection, 1);
  Put(kSectionHeaderBytes + clauses_.size() * kFatClauseBytes, 3);
  for (const auto& clause : clauses_) {
    Put(static_cast<uint32_t>(clause.kind), 4);
    Put(OffsetOf(clause.try_start), 4);
    Put(OffsetOf(clause.try_end) - OffsetOf(clause.try_start), 4);
    Put(OffsetOf(clause.handler_start), 4);
    Put(OffsetOf(clause.handler_end) - OffsetOf(clause.handler_start), 4);
    Put(clause.kind == ClauseKind::kFilter ? OffsetOf(clause.filter) : clause.caught, 4);
  }
}

void Assembler::Patch(size_t at, uint32_t value, size_t bytes) {
  for (; bytes > 0; --bytes, value >>= 8) out_.bytes[at++] = static_cast<uint8_t>(value);
}

}  // namespace hotwick::rewrite::il
