#include "rewrite/il/signature.h"

#include <algorithm>

namespace hotwick::rewrite::il {
namespace {

constexpr int kMaxDepth = 64;
constexpr uint8_t kConventionMask = 0x0f;
constexpr uint8_t kVariableArguments = 0x05;
constexpr uint8_t kExplicitThis = 0x40;
constexpr std::array<Table, 3> kTypeTables = {Table::kTypeDef, Table::kTypeRef, Table::kTypeSpec};

void SkipModifiers(Reader& signature) {
  for (;;) {
    const Element element{signature.Peek()};
    const bool has_type =
        element == Element::kRequiredModifier || element == Element::kOptionalModifier;
    if (!has_type && element != Element::kPinned && element != Element::kSentinel) return;
    signature.Take(1);
    if (has_type) signature.Number();
  }
}

void SkipBounds(Reader& signature) {
  signature.Number();  // The rank, before the sizes and the lower bounds.
  for (int list = 0; list < 2; ++list) {
    for (uint32_t i = signature.Number(); i > 0 && !signature.failed(); --i) signature.Number();
  }
}

// Passes over `count` types, and calls visit(its bytes) for each type parameter in them.
template <typename Visit>
void Walk(Reader& signature, uint32_t count, Visit& visit, int depth = 0) {
  if (depth > kMaxDepth) signature.Fail();
  for (; count > 0 && !signature.failed(); --count) {
    SkipModifiers(signature);
    const uint8_t* start = signature.rest().data();
    const auto element = static_cast<Element>(signature.Fixed(1));
    switch (element) {
      case Element::kValueType:
      case Element::kClass:
        signature.Number();
        break;
      case Element::kTypeParameter:
      case Element::kMethodParameter:
        signature.Number();
        if (!signature.failed()) visit(Bytes(start, signature.rest().data()));
        break;
      case Element::kPointer:
      case Element::kByRef:
      case Element::kVector:
        Walk(signature, 1, visit, depth + 1);
        break;
      case Element::kArray:
        Walk(signature, 1, visit, depth + 1);
        SkipBounds(signature);
        break;
      case Element::kGeneric:
        Walk(signature, 1, visit, depth + 1);
        Walk(signature, signature.Number(), visit, depth + 1);
        break;
      case Element::kFunctionPointer:
        if ((signature.Fixed(1) & kGenericCall) != 0) signature.Number();
        Walk(signature, signature.Number() + 1, visit, depth + 1);
        break;
      case Element::kTypedReference:
      case Element::kNativeInt:
      case Element::kNativeUnsigned:
      case Element::kObject:
        break;
      default:
        if (element < Element::kVoid || element > Element::kString) signature.Fail();
    }
  }
}

Bytes TakeTypes(Reader& signature, uint32_t count) {
  const Bytes before = signature.rest();
  auto ignore = [](Bytes) {};
  Walk(signature, count, ignore);
  return before.first(signature.failed() ? 0 : before.size() - signature.rest().size());
}

}  // namespace

Type Type::Take(Reader& signature) {
  SkipModifiers(signature);
  return Type(TakeTypes(signature, 1));
}

Type Type::At(Bytes signature) {
  Reader reader(signature);
  return Take(reader);
}

Type Type::Of(Element element) {
  static constexpr auto kAll = [] {
    std::array<uint8_t, 256> all{};
    for (size_t i = 0; i < all.size(); ++i) all[i] = static_cast<uint8_t>(i);
    return all;
  }();
  return At({&kAll[static_cast<uint8_t>(element)], 1});
}

bool Type::IsReference() const {
  const Element kind = element() == Element::kGeneric ? Target().element() : element();
  return kind == Element::kClass || kind == Element::kString || kind == Element::kObject ||
         kind == Element::kVector || kind == Element::kArray;
}

Token Type::Definition() const {
  if (element() == Element::kGeneric) return Target().Definition();
  if (element() != Element::kClass && element() != Element::kValueType) return 0;
  const uint32_t coded = Reader(bytes_.subspan(1)).Number();
  return coded % 4 < 2 ? TokenOf(kTypeTables[coded % 4], coded / 4) : 0;
}

TypeList Type::Arguments() const {
  if (element() != Element::kGeneric) return {};
  Reader reader(bytes_.subspan(1));
  Take(reader);
  return TypeList::Take(reader, reader.Number());
}

TypeList TypeList::Take(Reader& signature, uint32_t count) {
  TypeList list;
  list.bytes_ = TakeTypes(signature, count);
  list.size_ = signature.failed() ? 0 : count;
  return list;
}

std::optional<TypeList> TypeList::Counted(Bytes signature) {
  Reader reader(signature);
  reader.Take(1);
  const TypeList list = Take(reader, reader.Number());
  if (reader.failed()) return std::nullopt;
  return list;
}

Type TypeList::operator[](uint32_t index) const {
  Reader reader(bytes_);
  TakeTypes(reader, index);
  return Type::Take(reader);
}

std::optional<MethodSignature> MethodSignature::Read(Bytes signature) {
  Reader reader(signature);
  const uint32_t flags = reader.Fixed(1);
  MethodSignature method{.has_this = (flags & kInstanceCall) != 0};
  if ((flags & kGenericCall) != 0) method.type_parameters = reader.Number();
  const uint32_t count = reader.Number();
  method.result = Type::Take(reader);
  method.parameters = TypeList::Take(reader, count);
  if (reader.failed() || (flags & kConventionMask) == kVariableArguments ||
      (flags & kExplicitThis) != 0 || count >= UINT16_MAX) {
    return std::nullopt;
  }
  return method;
}

Type FieldTypeIn(Bytes signature) {
  Reader reader(signature);
  return reader.Fixed(1) == kFieldSignature ? Type::Take(reader) : Type();
}

Signature& Signature::Byte(uint8_t byte) {
  sound_ &= size_ < bytes_.size();
  if (sound_) bytes_[size_++] = byte;
  return *this;
}

Signature& Signature::Number(uint32_t number) {
  if (number < 0x80) return Byte(static_cast<uint8_t>(number));
  const bool wide = number >= 0x4000;
  number |= wide ? 0xc000'0000 : 0x8000;
  for (int shift = wide ? 24 : 8; shift >= 0; shift -= 8) {
    Byte(static_cast<uint8_t>(number >> shift));
  }
  return *this;
}

Signature& Signature::Add(Element element, Token type) {
  const auto tag = std::ranges::find(kTypeTables, TableOf(type)) - kTypeTables.begin();
  sound_ &= tag < std::ssize(kTypeTables);
  return Add(element).Number(RowOf(type) * 4 + static_cast<uint32_t>(tag));
}

Signature& Signature::Add(Bytes bytes) {
  sound_ &= !bytes.empty();
  for (const uint8_t byte : bytes) Byte(byte);
  return *this;
}

Signature& Signature::Add(Type type, const Instantiation& instantiation) {
  sound_ &= !type.bytes().empty();
  const uint8_t* copied = type.bytes().data();
  const auto copy_up_to = [&](const uint8_t* end) {
    for (; copied < end; ++copied) Byte(*copied);
  };
  auto replace = [&](Bytes parameter) {
    const bool of_type = Element{parameter[0]} == Element::kTypeParameter;
    const TypeList& arguments = of_type ? instantiation.of_type : instantiation.of_method;
    if (arguments.size() == 0) return;
    copy_up_to(parameter.data());
    Add(arguments[Reader(parameter.subspan(1)).Number()]);
    copied += parameter.size();
  };
  Reader reader(type.bytes());
  Walk(reader, 1, replace);
  copy_up_to(reader.rest().data());
  return *this;
}

}  // namespace hotwick::rewrite::il
