// Reads a StackMapTable.

#include "rewrite/bytecode/flow.h"
#include "rewrite/bytecode/frame_forms.h"

namespace hotwick::bytecode {

bool Flow::ReadFrames(Bytes table) {
  types_.Clear();
  locals_.Clear();
  if (!state_.SetToEntry(*method_) || !Got(locals_.Append(state_.locals()))) return false;
  size_t parameter_slots = 0;
  while (parameter_slots < locals_.size() && !locals_[parameter_slots].is_top()) {
    parameter_slots += locals_[parameter_slots].slots();
  }
  locals_.Truncate(parameter_slots);

  Reader reader(table);
  size_t next = 0;
  for (size_t left = reader.U2(); left > 0; --left) {
    const uint8_t form = reader.U1();
    const size_t pc = next + (form < 2 * kShortForms ? form % kShortForms : reader.U2());
    if (pc >= points_.size() || !points_[pc].is_instruction) return false;
    if (!ReadFrame(reader, form) || !reader.ok()) return false;
    if (!Save(static_cast<uint32_t>(pc), locals_.view(), stack_.view())) return false;
    next = pc + 1;
  }
  framed_ = true;
  const auto nothing = [](const Instruction&) {};
  return Walk(nothing, nothing);
}

bool Flow::ReadFrame(Reader& reader, uint8_t form) {
  stack_.Clear();
  if (form < kShortForms) return true;
  if (form < 2 * kShortForms || form == kSameLocalsOneItem) return ReadTypes(reader, 1, stack_);
  if (form < kSameLocalsOneItem) return false;
  if (form == kFullFrame) {
    locals_.Clear();
    return ReadTypes(reader, reader.U2(), locals_) && ReadTypes(reader, reader.U2(), stack_);
  }
  if (form >= kSameFrame) return ReadTypes(reader, form - kSameFrame, locals_);
  for (int chopped = form; chopped < kSameFrame; ++chopped) {
    const size_t size = locals_.size();
    if (size == 0) return false;
    locals_.Truncate(size - (size > 1 ? locals_[size - 2].slots() : 1));
  }
  return true;
}

bool Flow::ReadTypes(Reader& reader, size_t count, base::Array<Type>& types) {
  for (size_t i = 0; i < count; ++i) {
    Type type{static_cast<Type::Kind>(reader.U1())};
    if (type.kind == Type::Kind::kObject) {
      type.name = file_.ClassName(reader.U2());
      if (type.name.empty()) return false;
    } else if (type.kind == Type::Kind::kUninitialized) {
      type.made_at = reader.U2();
      if (type.made_at >= code_.instructions.size()) return false;
    }
    if (!reader.ok() || type.kind >= Type::Kind::kReturnAddress) return false;
    if (!Got(types.Push(type) && (type.slots() == 1 || types.Push({})))) return false;
  }
  return true;
}

}  // namespace hotwick::bytecode
