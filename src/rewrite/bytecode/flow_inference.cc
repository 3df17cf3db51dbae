// Infers the states where paths join, by walking the code until none changes.

#include <array>

#include "rewrite/bytecode/flow.h"

namespace hotwick::bytecode {
namespace {

// In slots and handlers looked at. It holds the time that a class can take to under a second.
constexpr size_t kMaxWork = size_t{1} << 27;

Type Join(const Type& one, const Type& other) {
  if (one == other) return one;
  return one.is_object() && other.is_object() ? Type::Object(kObjectName) : Type{};
}

}  // namespace

bool Flow::Infer() {
  types_.Clear();
  for (Point& point : points_) point.saved = false;
  work_ = 0;
  consistent_ = state_.SetToEntry(*method_);
  if (consistent_ && points_[0].is_target) Merge(0, state_.locals(), {});
  const auto going = [&] { return reachable_ && consistent_; };
  do {
    changed_ = false;
    const bool walked = Walk(
        [&](const Instruction& instruction) {
          if (going()) MergeIntoHandlers(instruction.pc);
        },
        [&](const Instruction& instruction) {
          if (going()) MergeIntoSuccessors(instruction);
        });
    if (!walked) return false;
  } while (changed_ && consistent_);
  return consistent_;
}

void Flow::MergeIntoHandlers(uint32_t pc) {
  const std::array thrown = {Type::Object(kThrowableName)};
  work_ += 1 + handlers_.size();
  if (work_ > kMaxWork) consistent_ = false;
  for (const Handler& handler : handlers_) {
    if (pc >= handler.start && pc < handler.end) Merge(handler.target, state_.locals(), thrown);
  }
}

void Flow::MergeIntoSuccessors(const Instruction& instruction) {
  if (instruction.opcode == kJsr) return CallSubroutine(instruction);
  for (size_t i = 0; i < instruction.TargetCount(); ++i) {
    Merge(static_cast<uint32_t>(instruction.Target(i)), state_.locals(), state_.stack());
  }
  const Point& next = points_[instruction.end()];
  if (instruction.goes_on() && (next.is_target || next.saved)) {
    Merge(instruction.end(), state_.locals(), state_.stack());
  }
}

// Where a subroutine ends is not worked out, so it is taken to spoil every local that is ever set.
void Flow::CallSubroutine(const Instruction& jsr) {
  stack_.Clear();
  locals_.Clear();
  consistent_ = Got(stack_.Append(state_.stack()) && stack_.Push({Type::Kind::kReturnAddress}) &&
                    locals_.Append(state_.locals()));
  Merge(static_cast<uint32_t>(jsr.Target(0)), locals_.view(), stack_.view());
  work_ += instructions_.size();
  for (const Instruction& instruction : instructions_) {
    if (!instruction.is_store()) continue;
    const bool is_wide = instruction.opcode == kIstore + 1 || instruction.opcode == kIstore + 3;
    const size_t slot = instruction.operand;
    if (slot < locals_.size()) locals_[slot] = {};
    if (is_wide && slot + 1 < locals_.size()) locals_[slot + 1] = {};
    if (slot - 1 < locals_.size() && locals_[slot - 1].slots() == 2) locals_[slot - 1] = {};
  }
  Merge(jsr.end(), locals_.view(), state_.stack());
}

void Flow::Merge(uint32_t pc, Types locals, Types stack) {
  const Point& point = points_[pc];
  work_ += 1 + locals.size() + stack.size();
  if (work_ > kMaxWork || (point.saved && point.stack_count != stack.size())) consistent_ = false;
  if (!consistent_) return;
  if (!point.saved) {
    consistent_ = Save(pc, locals, stack);
    changed_ = true;
    return;
  }
  Type* saved = types_.data() + point.first_type;
  for (const Types types : {locals, stack}) {
    for (const Type& type : types) {
      const Type joined = Join(*saved, type);
      if (joined != *saved) changed_ = true;
      *saved++ = joined;
    }
  }
}

}  // namespace hotwick::bytecode
