#pragma once

// Signatures (ECMA-335, partition II, 23.2). The readers take any bytes.

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "rewrite/il/bytes.h"
#include "rewrite/il/natives.h"

namespace hotwick::rewrite::il {

// The first byte of a signature.
inline constexpr uint8_t kStaticCall = 0x00;
inline constexpr uint8_t kFieldSignature = 0x06;
inline constexpr uint8_t kLocalsSignature = 0x07;
inline constexpr uint8_t kUnmanagedCall = 0x09;
inline constexpr uint8_t kInstantiationSignature = 0x0a;
inline constexpr uint8_t kGenericCall = 0x10;
inline constexpr uint8_t kInstanceCall = 0x20;

// One type's bytes, without the modifiers in front. It is empty where a signature is damaged.
class Type {
 public:
  Type() = default;
  static Type Take(Reader& signature);
  static Type At(Bytes signature);
  // One that takes a single byte.
  static Type Of(Element element);

  Bytes bytes() const { return bytes_; }
  Element element() const { return bytes_.empty() ? Element::kNone : Element{bytes_[0]}; }
  // It is known to be an object: not so a type parameter.
  bool IsReference() const;
  // What a by-ref points to.
  Type Target() const { return At(bytes_.subspan(bytes_.empty() ? 0 : 1)); }
  // The TypeDef or TypeRef of a class or a struct, generic or not; or 0.
  Token Definition() const;
  class TypeList Arguments() const;

 private:
  explicit Type(Bytes bytes) : bytes_(bytes) {}

  Bytes bytes_;
};

class TypeList {
 public:
  TypeList() = default;
  static TypeList Take(Reader& signature, uint32_t count);
  // From a signature of locals or of an instantiation.
  static std::optional<TypeList> Counted(Bytes signature);

  uint32_t size() const { return size_; }
  Bytes bytes() const { return bytes_; }
  // Empty past the end.
  Type operator[](uint32_t index) const;

 private:
  uint32_t size_ = 0;
  Bytes bytes_;
};

struct MethodSignature {
  // Nothing for a method with a variable number of arguments, or with an explicit `this`.
  static std::optional<MethodSignature> Read(Bytes signature);

  bool has_this = false;
  uint32_t type_parameters = 0;
  Type result;
  TypeList parameters;
};

Type FieldTypeIn(Bytes signature);

// What the type parameters in a member's signature stand for. An empty list leaves them alone.
struct Instantiation {
  TypeList of_type;
  TypeList of_method;
};

// Builds a signature in place.
class Signature {
 public:
  Signature& Byte(uint8_t byte);
  Signature& Number(uint32_t number);
  Signature& Add(Element element) { return Byte(static_cast<uint8_t>(element)); }
  // kClass, kValueType or a modifier.
  Signature& Add(Element element, Token type);
  Signature& Add(Type type) { return Add(type.bytes()); }
  Signature& Add(Bytes bytes);
  Signature& Add(Type type, const Instantiation& instantiation);

  // Empty if it grew too long, or an empty type was added.
  Bytes bytes() const { return {bytes_.data(), sound_ ? size_ : 0}; }
  Type type() const { return Type::At(bytes()); }

 private:
  std::array<uint8_t, 1024> bytes_{};
  size_t size_ = 0;
  bool sound_ = true;
};

}  // namespace hotwick::rewrite::il
