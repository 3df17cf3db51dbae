#include "rewrite/bytecode/assembler.h"

#include <algorithm>

#include "rewrite/bytecode/frame_forms.h"

namespace hotwick::bytecode {

void Assembler::Begin(size_t program_locals, bool framed, bool reuses_locals) {
  code_.Clear();
  frames_.Clear();
  guards_.Clear();
  own_.Clear();
  program_locals_ = max_locals_ = program_locals;
  frame_count_ = after_frame_ = 0;
  framed_ = framed;
  reuses_locals_ = reuses_locals;
  ok_ = true;
}

void Assembler::OpOnClass(Opcode opcode, std::string_view name) {
  Op(opcode);
  code_.U2(pool_.Class(name));
}

void Assembler::Push(uint32_t number) {
  const auto low = static_cast<int16_t>(number);
  const auto high = static_cast<int16_t>((number - low) >> 16);
  if (high == 0) return PushShort(low);
  PushShort(high);
  PushShort(16);
  Op(kIshl);
  PushShort(low);
  Op(kIadd);
}

void Assembler::PushShort(int number) {
  if (number >= -1 && number <= 5) return Op(kIconst0 + number);
  if (number >= INT8_MIN && number <= INT8_MAX) {
    Op(kBipush);
    return code_.U1(number);
  }
  Op(kSipush);
  code_.U2(number);
}

void Assembler::Access(uint8_t plain, uint8_t first_short, const Local& local) {
  const auto sort = static_cast<size_t>(local.type.sort());
  if (local.slot < 4) return Op(first_short + 4 * sort + local.slot);
  if (local.slot > UINT8_MAX) Op(kWide);
  Op(plain + sort);
  if (local.slot > UINT8_MAX) code_.U1(local.slot >> 8);
  code_.U1(local.slot);
}

void Assembler::Return(const Type& type) {
  Op(type.is_top() ? size_t{kReturn} : kIreturn + static_cast<size_t>(type.sort()));
}

void Assembler::Call(Native native) {
  const NativeMethod& method = kNatives[static_cast<size_t>(native)];
  Op(kInvokestatic);
  code_.U2(pool_.Member(Tag::kMethod, {kBridgeName, method.name, method.descriptor}));
}

Local Assembler::Keep(const Type& type) {
  const Local local{type, program_locals_ + own_.size()};
  ok_ = own_.Push(type) && (type.slots() == 1 || own_.Push({})) && ok_;
  max_locals_ = std::max(max_locals_, program_locals_ + own_.size());
  Store(local);
  return local;
}

void Assembler::ReleaseFrom(size_t kept) {
  if (reuses_locals_) return own_.Truncate(kept);
  std::fill(own_.begin() + kept, own_.end(), Type{});
}

void Assembler::Frame(Types locals, Types stack) {
  if (!framed_) return;
  ok_ = locals_.Resize(program_locals_) && locals_.Append(own_.view()) && ok_;
  if (!ok_) return;
  std::fill(std::copy(locals.begin(), locals.end(), locals_.begin()),
            locals_.begin() + program_locals_, Type{});
  while (!locals_.empty() && locals_[locals_.size() - 1].is_top()) {
    locals_.Truncate(locals_.size() - 1);
  }

  const size_t distance = pc() - after_frame_;
  const bool same = frame_count_ != 0 && std::equal(locals_.begin(), locals_.end(),
                                                    last_locals_.begin(), last_locals_.end());
  const bool is_full = !same || (!stack.empty() && stack.size() != stack[0].slots());
  if (is_full) {
    frames_.U1(kFullFrame);
    frames_.U2(distance);
    WriteTypes(locals_.view(), true);
  } else if (distance < kShortForms) {
    frames_.U1(distance + (stack.empty() ? 0 : kShortForms));
  } else {
    frames_.U1(stack.empty() ? kSameFrame : kSameLocalsOneItem);
    frames_.U2(distance);
  }
  WriteTypes(stack, is_full);
  last_locals_.Swap(locals_);
  after_frame_ = pc() + 1;
  ++frame_count_;
}

void Assembler::WriteTypes(Types types, bool counted) {
  const size_t count_at = frames_.size();
  if (counted) frames_.U2(0);
  size_t count = 0;
  for (size_t i = 0; i < types.size(); i += types[i].slots(), ++count) {
    const Type& type = types[i];
    frames_.U1(static_cast<size_t>(type.kind));
    if (type.kind == Type::Kind::kObject) frames_.U2(pool_.Class(type.name, type.dimensions));
    if (type.kind == Type::Kind::kUninitialized) frames_.U2(layout_[type.made_at].instruction);
  }
  if (counted) frames_.SetU2(count_at, count);
}

void Assembler::MakeRoomForFrame() {
  if (after_frame_ == pc() + 1) Op(kNop);
}

void Assembler::BeginGuard(Catches catches) {
  guard_start_ = pc();
  guard_exit_count_ = 0;
  catches_ = catches;
}

void Assembler::LeaveGuardIf(Opcode jump) {
  guard_exits_[guard_exit_count_++] = pc();
  Op(jump);
  code_.U2(0);
}

// The handler lies in line, since the verifier lets no jump go back while an object is
// uninitialized. Normal code must not fall into it, or C1 gives up on the method.
void Assembler::Catch(Types locals, Opcode last) {
  Handler guard{guard_start_, pc()};
  if (last == kGoto) {
    LeaveGuardIf(kGoto);
  } else {
    Op(last);
  }
  guard.target = pc();
  if (catches_ == Catches::kOurErrors) {
    guard.catch_type = pool_.Class("java/lang/VirtualMachineError");
    ok_ = guards_.Push(guard) && ok_;
    guard.catch_type = pool_.Class("java/lang/LinkageError");
  }
  ok_ = guards_.Push(guard) && ok_;
  Frame(locals, std::array{Type::Object(kThrowableName)});
  Op(kPop);
}

void Assembler::EndGuard(Types locals, Opcode last) {
  Catch(locals, last);
  for (const uint32_t jump : std::span(guard_exits_.data(), guard_exit_count_)) {
    code_.SetU2(jump + 1, pc() - jump);
  }
  Frame(locals, {});
}

void Assembler::EndCountingGuard(Types locals) {
  Catch(locals, kGoto);
  guard_start_ = pc();
  const uint16_t count = pool_.Member(Tag::kField, {kBridgeName, kMissedCallsField, "I"});
  Op(kGetstatic);
  code_.U2(count);
  Push(1);
  Op(kIadd);
  Op(kPutstatic);
  code_.U2(count);
  EndGuard(locals);
}

}  // namespace hotwick::bytecode
