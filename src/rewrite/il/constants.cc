#include "rewrite/il/constants.h"

#include <bit>
#include <limits>
#include <optional>

namespace hotwick::rewrite::il {
namespace {

using Kind = Constant::Kind;

template <typename T>
bool Holds(int64_t value) {
  return value >= std::numeric_limits<T>::min() && value <= std::numeric_limits<T>::max();
}

bool Holds(Element element, int64_t value) {
  switch (element) {
    case Element::kI1:
      return Holds<int8_t>(value);
    case Element::kU1:
      return Holds<uint8_t>(value);
    case Element::kI2:
      return Holds<int16_t>(value);
    case Element::kU2:
      return Holds<uint16_t>(value);
    case Element::kI4:
      return Holds<int32_t>(value);
    case Element::kU4:
      return Holds<uint32_t>(value);
    case Element::kI8:
    case Element::kNativeInt:
      return true;
    case Element::kU8:
    case Element::kNativeUnsigned:
      return value >= 0;
    default:
      return false;
  }
}

bool PushInteger(Assembler& code, Element element, int64_t value) {
  const bool native = element == Element::kNativeInt || element == Element::kNativeUnsigned;
  const bool wide = native || element == Element::kI8 || element == Element::kU8;
  code.Emit(wide ? Op::kLdcI8 : Op::kLdcI4, static_cast<uint64_t>(value));
  if (native) code.Emit(Op::kConvI);
  return Holds(element, value);
}

// The one UTF-16 unit that the text is.
std::optional<uint32_t> OnlyUnitOf(std::string_view utf8) {
  if (utf8.empty()) return std::nullopt;
  uint32_t unit = static_cast<uint8_t>(utf8[0]);
  const int ones = std::countl_one(static_cast<uint8_t>(unit));
  if (ones == 1 || ones > 3 || std::ssize(utf8) != std::max(ones, 1)) return std::nullopt;
  unit &= 0x7fU >> ones;
  for (size_t i = 1; i < utf8.size(); ++i) unit = unit << 6 | (utf8[i] & 0x3f);
  return unit;
}

void Construct(Editor& editor, Type type, const Signature& parameter) {
  Signature signature;
  signature.Byte(kInstanceCall).Number(1).Add(Element::kVoid).Add(parameter.bytes());
  editor.code().Emit(Op::kNewobj, editor.Member(editor.TokenOf(type), ".ctor", signature));
}

bool TryPush(Editor& editor, Type type, const Constant& value);

bool PushBoxed(Editor& editor, const Constant& value) {
  Element element = Element::kR8;
  if (value.kind == Kind::kText) return TryPush(editor, Type::Of(Element::kString), value);
  if (value.kind == Kind::kBool) element = Element::kBool;
  if (value.kind == Kind::kInteger) {
    element = Holds<int32_t>(value.integer) ? Element::kI4 : Element::kI8;
  }
  if (!TryPush(editor, Type::Of(element), value)) return false;
  editor.code().Emit(Op::kBox, editor.TokenOf(Type::Of(element)));
  return true;
}

bool PushStruct(Editor& editor, Type type, const Constant& value) {
  if (const Type inside = InsideNullable(editor.metadata(), type); !inside.bytes().empty()) {
    if (value.kind == Kind::kNull) {
      const Local empty = editor.AddLocal(type);
      editor.LoadAddress(empty);
      editor.code().Emit(Op::kInitobj, editor.TokenOf(type));
      editor.Load(empty);
      return true;
    }
    if (inside.element() == Element::kGeneric || !TryPush(editor, inside, value)) return false;
    Construct(editor, type, Signature().Add(Element::kTypeParameter).Number(0));
    return true;
  }
  if (editor.metadata().IsCalled(type, "System", "Decimal")) {
    // Beyond this the constructor would throw.
    constexpr double kMaxDecimal = 7.9e28;
    const Element element = value.kind == Kind::kInteger ? Element::kI8 : Element::kR8;
    const bool in_range = value.real > -kMaxDecimal && value.real < kMaxDecimal;
    if (!in_range || !TryPush(editor, Type::Of(element), value)) return false;
    Construct(editor, type, Signature().Add(element));
    return true;
  }
  return PushInteger(editor.code(), value.enum_element, value.integer);
}

bool TryPush(Editor& editor, Type type, const Constant& value) {
  Assembler& code = editor.code();
  if (value.kind == Kind::kVoid) return type.element() == Element::kVoid;
  if (value.kind == Kind::kNull && type.IsReference()) {
    code.Emit(Op::kLdnull);
    return true;
  }
  switch (type.element()) {
    case Element::kBool:
      code.Int(value.integer != 0 ? 1 : 0);
      return value.kind == Kind::kBool;
    case Element::kChar:
      code.Int(OnlyUnitOf(value.text).value_or(0));
      return OnlyUnitOf(value.text).has_value();
    case Element::kR4:
    case Element::kR8:
      code.Emit(Op::kLdcR8, std::bit_cast<uint64_t>(value.real));
      if (type.element() == Element::kR4) code.Emit(Op::kConvR4);
      return value.kind == Kind::kInteger || value.kind == Kind::kReal;
    case Element::kString:
      code.Emit(Op::kLdstr, editor.String(value.text));
      return true;
    case Element::kObject:
      return PushBoxed(editor, value);
    case Element::kValueType:
    case Element::kGeneric:
      return !type.IsReference() && PushStruct(editor, type, value);
    default:
      return value.kind == Kind::kInteger && PushInteger(code, type.element(), value.integer);
  }
}

}  // namespace

Type InsideNullable(const Metadata& metadata, Type type) {
  return metadata.IsCalled(type, "System", "Nullable`1") ? type.Arguments()[0] : Type();
}

void PushConstant(Editor& editor, Type type, const Constant& value) {
  if (TryPush(editor, type, value)) return;
  if (type.element() == Element::kVoid) {
    editor.Refuse("it returns nothing, so it takes only --return void");
  } else if (type.element() == Element::kTypeParameter ||
             type.element() == Element::kMethodParameter) {
    editor.Refuse("the type that it returns is a type parameter, which no one value fits");
  } else {
    editor.Refuse("the value of --return does not fit the type that it returns");
  }
}

}  // namespace hotwick::rewrite::il
