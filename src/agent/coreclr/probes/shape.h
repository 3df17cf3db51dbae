#pragma once

// How the values of one type are read. A shape never changes once another thread can see it.

#include <cstdint>
#include <span>
#include <string_view>

#include "agent/coreclr/profiling_api.h"
#include "rewrite/il/natives.h"

namespace hotwick::agent::coreclr {

using rewrite::il::Element;

struct Shape;

// A place for a value: a field, an element or an argument.
struct Slot {
  // A primitive; kObject for any reference; or kValueType for a struct or an enum.
  Element element = Element::kNone;
  uint32_t offset = 0;
  const Shape* shape = nullptr;  // Of a kValueType; null if it could not be found.
  std::string_view name;
};

struct StaticSlot {
  Slot slot;
  uintptr_t address = 0;  // It holds for good; 0 if there is none.
  std::string_view why_unreadable;
};

struct EnumConstant {
  uint64_t bits = 0;
  std::string_view name;
};

struct Shape {
  enum class Kind : uint8_t {
    kUnreadable,
    kClass,
    kString,
    kArray,
    // The rest are value types.
    kStruct,
    kPrimitive,
    kEnum,
    kNullable,
    kSpan,
    kDecimal,
    kGuid,
    kDateTime,
  };

  ClassId id = 0;
  Kind kind = Kind::kUnreadable;
  // One that can be unloaded holds only while the catalog has this count of unloads.
  bool is_collectible = false;
  uint64_t unloads = 0;

  std::string_view name;
  const Shape* base = nullptr;
  std::span<const Slot> fields;  // Its own, and then those that it inherits.
  // What an array, a span or a Nullable holds, or the number that a primitive or an enum is.
  Slot item;
  uint32_t item_bytes = 0;  // Of an array or a span.
  std::span<const EnumConstant> constants;
};

// 0 for what is no primitive.
constexpr uint32_t BytesOf(Element element) {
  switch (element) {
    case Element::kBool:
    case Element::kI1:
    case Element::kU1:
      return 1;
    case Element::kChar:
    case Element::kI2:
    case Element::kU2:
      return 2;
    case Element::kI4:
    case Element::kU4:
    case Element::kR4:
      return 4;
    case Element::kI8:
    case Element::kU8:
    case Element::kR8:
    case Element::kNativeInt:
    case Element::kNativeUnsigned:
    case Element::kPointer:
    case Element::kFunctionPointer:
      return 8;
    default:
      return 0;
  }
}

}  // namespace hotwick::agent::coreclr
