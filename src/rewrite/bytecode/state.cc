#include "rewrite/bytecode/state.h"

#include <algorithm>
#include <array>

#include "rewrite/bytecode/descriptor.h"

namespace hotwick::bytecode {
namespace {

using Kind = Type::Kind;

// For each opcode, the slots that it pops and the descriptor of what it pushes; "??" where that
// depends on more.
constexpr std::string_view kEffects =
    "0V??0I0I0I0I0I0I0I0J0J0F0F0F0D0D0I0I??????"          // Constants
    "??????????????????????????????????????????????????"  // Loads
    "2I2J2F2D??2I2I2I"                                    // Loads from arrays
    "??????????????????????????????????????????????????"  // Stores
    "3V4V3V4V3V3V3V3V"                                    // Stores to arrays
    "1V2V??????????????"                                  // The stack
    "2I4J2F4D2I4J2F4D2I4J2F4D2I4J2F4D2I4J2F4D1I2J1F2D"    // Arithmetic
    "2I3J2I3J2I3J2I4J2I4J2I4J??"                          // Bits, and iinc
    "1J1F1D2I2F2D1I1J1D2I2J2F1I1I1I"                      // Conversions
    "4I2I2I4I4I1V1V1V1V1V1V2V2V2V2V2V2V2V2V"              // Comparisons
    "0V0V0V1V1V1V2V1V2V1V0V"                              // Jumps and returns
    "????????????????????????1I1V??1I1V1V????1V1V";       // Objects
static_assert(kEffects.size() == 2 * (kIfnonnull + 1));

size_t SlotsOf(Sort sort) { return sort == Sort::kLong || sort == Sort::kDouble ? 2 : 1; }

Type ElementOf(Type array) {
  array.copy_of = -1;
  if (array.kind == Kind::kNull) return array;
  if (array.dimensions != 0) {
    --array.dimensions;
    return array;
  }
  const std::string_view element = base::Tail(array.name, 1);
  if (array.name.starts_with('[') && IsReference(element)) return Type::Of(element);
  return Type::Object(kObjectName);  // An inferred state does not know its arrays.
}

Type PrimitiveArray(size_t code) {
  constexpr std::string_view kNames = "[Z[C[F[D[B[S[I[J";
  return Type::Object(base::Head(base::Tail(kNames, 2 * (code - 4)), 2));
}

}  // namespace

bool State::Prepare(const Code& code) {
  code_ = code.instructions;
  depth_ = 0;
  return locals_.Resize(code.max_locals) && stack_.Resize(code.max_stack);
}

bool State::SetToEntry(const Member& method) {
  if (!Set({}, {})) return false;
  size_t slot = 0;
  if (!method.is_static()) {
    this_is_uninitialized_ = method.is_constructor() && file_.name() != kObjectName;
    Store(slot++,
          this_is_uninitialized_ ? Type{Kind::kUninitializedThis} : Type::Object(file_.name()));
  }
  for (std::string_view types = ParameterTypes(method.descriptor); !types.empty();) {
    const Type type = Type::Of(TakeType(types));
    Store(slot, type);
    slot += type.slots();
  }
  return ok_;
}

bool State::Set(Types locals, Types stack) {
  ok_ = locals.size() <= locals_.size() && stack.size() <= stack_.size();
  if (!ok_) return false;
  std::fill(std::copy(locals.begin(), locals.end(), locals_.begin()), locals_.end(), Type{});
  depth_ = 0;
  for (Type type : stack) {
    type.copy_of = -1;
    PushSlot(type);
  }
  this_is_uninitialized_ = std::any_of(locals.begin(), locals.end(), [](const Type& type) {
    return type.kind == Kind::kUninitializedThis;
  });
  return true;
}

bool State::Execute(const Instruction& instruction) {
  const uint8_t opcode = instruction.opcode;
  const std::string_view effect = base::Tail(kEffects, size_t{2} * opcode);
  if (effect[0] != '?') {
    Pop(effect[0] - '0');
    Push(Type::Of(base::Tail(effect, 1)));
  } else if (instruction.is_load()) {
    Load(instruction.operand, static_cast<Sort>(opcode - kIload));
  } else if (instruction.is_store()) {
    Store(instruction.operand, Pop(SlotsOf(static_cast<Sort>(opcode - kIstore))));
  } else if (opcode >= kDup && opcode <= kDup2X2) {
    Duplicate(1 + (opcode - kDup) / 3, (opcode - kDup) % 3);
  } else if (instruction.is_field_access()) {
    AccessField(instruction);
  } else if (opcode >= kInvokevirtual && opcode <= kInvokedynamic) {
    Invoke(instruction);
  } else {
    ExecuteOther(instruction);
  }
  return ok_;
}

void State::ExecuteOther(const Instruction& instruction) {
  const uint16_t operand = instruction.operand;
  switch (instruction.opcode) {
    case kAconstNull:
      return Push({Kind::kNull});
    case kLdc:
      return Push(ConstantType(operand));
    case kAaload:
      return Push(ElementOf(Pop(2)));
    case kSwap: {
      const Type top = Pop(1);
      const Type below = Pop(1);
      PushSlot(top);
      return PushSlot(below);
    }
    case kIinc:
      return Forget(operand);
    case kNew:
      return Push({.kind = Kind::kUninitialized, .made_at = static_cast<uint16_t>(instruction.pc)});
    case kNewarray:
      Pop(1);
      return Push(PrimitiveArray(operand));
    case kAnewarray:
      Pop(1);
      return Push({.kind = Kind::kObject, .dimensions = 1, .name = file_.ClassName(operand)});
    default:  // checkcast and multianewarray
      Pop(instruction.opcode == kMultianewarray ? instruction.bytes[3] : 1);
      return Push(Type::Object(file_.ClassName(operand)));
  }
}

void State::PushSlot(const Type& type) {
  ok_ = ok_ && depth_ < stack_.size();
  if (ok_) stack_[depth_++] = type;
}

void State::Push(const Type& type) {
  if (type.kind == Kind::kObject && type.name.empty()) ok_ = false;
  if (!type.is_top()) PushSlot(type);
  if (type.slots() == 2) PushSlot({});
}

Type State::Pop(size_t slots) {
  ok_ = ok_ && slots <= depth_;
  if (!ok_ || slots == 0) return {};
  depth_ -= slots;
  return stack_[depth_];
}

void State::Load(size_t slot, Sort sort) {
  ok_ = ok_ && slot < locals_.size();
  if (!ok_) return;
  Type type = locals_[slot];
  if (type.can_be_loaded() && type.sort() == sort) {
    type.copy_of = static_cast<int32_t>(slot);
  } else {  // An inferred state forgets locals at a jsr.
    type = sort == Sort::kReference ? Type::Object(kObjectName)
                                    : Type::Of(base::Tail("IJFD", static_cast<size_t>(sort)));
  }
  Push(type);
}

void State::Store(size_t slot, const Type& type) {
  ok_ = ok_ && slot + type.slots() <= locals_.size();
  if (!ok_) return;
  if (slot > 0 && locals_[slot - 1].slots() == 2) {
    Forget(slot - 1);
    locals_[slot - 1] = {};
  }
  for (size_t i = slot; i < slot + type.slots(); ++i) {
    Forget(i);
    locals_[i] = {};
  }
  locals_[slot] = type;
}

void State::Forget(size_t slot) {
  for (Type& type : std::span(stack_.data(), depth_)) {
    if (type.copy_of == static_cast<int32_t>(slot)) type.copy_of = -1;
  }
}

void State::Duplicate(size_t slots, size_t below) {
  ok_ = ok_ && slots + below <= depth_ && depth_ + slots <= stack_.size();
  if (!ok_) return;
  Type* top = stack_.data() + depth_;
  std::copy(top - slots, top, top);
  std::rotate(top - slots - below, top, top + slots);
  depth_ += slots;
}

void State::Invoke(const Instruction& instruction) {
  const Reference method = file_.ReferenceAt(instruction.operand);
  if (method.descriptor.empty()) ok_ = false;
  if (!ok_) return;
  for (std::string_view types = ParameterTypes(method.descriptor); !types.empty();) {
    Pop(Type::Of(TakeType(types)).slots());
  }
  if (instruction.opcode != kInvokestatic && instruction.opcode != kInvokedynamic) {
    const Type object = Pop(1);
    if (method.name == "<init>") Initialize(object);
  }
  Push(Type::Of(ResultType(method.descriptor)));
}

void State::Initialize(const Type& object) {
  std::string_view name = file_.name();
  if (object.kind == Kind::kUninitialized) {
    const std::optional<Instruction> made = Decode(code_, object.made_at);
    name = file_.ClassName(made && made->opcode == kNew ? made->operand : 0);
  } else if (object.kind == Kind::kUninitializedThis) {
    this_is_uninitialized_ = false;
  }
  ok_ = ok_ && object.is_uninitialized() && !name.empty();
  std::replace(locals_.begin(), locals_.end(), object, Type::Object(name));
  std::replace(stack_.begin(), stack_.begin() + depth_, object, Type::Object(name));
}

void State::AccessField(const Instruction& instruction) {
  const Type type = Type::Of(file_.ReferenceAt(instruction.operand).descriptor);
  const bool is_write = instruction.opcode == kPutstatic || instruction.opcode == kPutfield;
  if (type.is_top()) ok_ = false;
  if (is_write) Pop(type.slots());
  if (instruction.opcode >= kGetfield) Pop(1);
  if (!is_write) Push(type);
}

Type State::ConstantType(size_t index) const {
  switch (file_.TagAt(index)) {
    case Tag::kInteger:
      return {Kind::kInt};
    case Tag::kFloat:
      return {Kind::kFloat};
    case Tag::kLong:
      return {Kind::kLong};
    case Tag::kDouble:
      return {Kind::kDouble};
    case Tag::kString:
      return Type::Object("java/lang/String");
    case Tag::kClass:
      return Type::Object("java/lang/Class");
    case Tag::kMethodHandle:
      return Type::Object("java/lang/invoke/MethodHandle");
    case Tag::kMethodType:
      return Type::Object("java/lang/invoke/MethodType");
    default:
      return Type::Of(file_.ReferenceAt(index).descriptor);
  }
}

}  // namespace hotwick::bytecode
