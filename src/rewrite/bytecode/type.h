#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "base/text.h"
#include "rewrite/bytecode/instruction.h"

namespace hotwick::bytecode {

inline constexpr std::string_view kObjectName = "java/lang/Object";
inline constexpr std::string_view kThrowableName = "java/lang/Throwable";

// What the verifier knows of one slot. A long or a double is followed by a kTop.
struct Type {
  // Numbered as in StackMapTable, which lacks the last.
  enum class Kind : uint8_t {
    kTop,
    kInt,
    kFloat,
    kDouble,
    kLong,
    kNull,
    kUninitializedThis,
    kObject,
    kUninitialized,
    kReturnAddress,
  };

  Kind kind = Kind::kTop;
  uint8_t dimensions = 0;  // Of a kObject, beyond those in its name.
  uint16_t made_at = 0;    // Of a kUninitialized: the pc of its `new`.
  int32_t copy_of = -1;    // On the stack: a local that still has the same value.
  std::string_view name;   // Of a kObject: a class's name, or an array's descriptor.

  static constexpr Type Object(std::string_view name) {
    return {.kind = Kind::kObject, .name = name};
  }

  // kTop for void.
  static constexpr Type Of(std::string_view descriptor) {
    switch (descriptor.empty() ? 'V' : descriptor[0]) {
      case 'V':
        return {};
      case 'J':
        return {Kind::kLong};
      case 'F':
        return {Kind::kFloat};
      case 'D':
        return {Kind::kDouble};
      case '[':
        return Object(descriptor);
      case 'L':
        return Object(base::Head(base::Tail(descriptor, 1), descriptor.size() - 2));
      default:
        return {Kind::kInt};
    }
  }

  bool operator==(const Type& other) const {
    return kind == other.kind && dimensions == other.dimensions && made_at == other.made_at &&
           name == other.name;
  }

  size_t slots() const { return kind == Kind::kLong || kind == Kind::kDouble ? 2 : 1; }
  bool is_top() const { return kind == Kind::kTop; }
  bool is_object() const { return kind == Kind::kObject || kind == Kind::kNull; }
  bool is_uninitialized() const {
    return kind == Kind::kUninitializedThis || kind == Kind::kUninitialized;
  }
  bool can_be_loaded() const { return !is_top() && kind != Kind::kReturnAddress; }
  bool can_be_passed() const { return can_be_loaded() && !is_uninitialized(); }

  Sort sort() const {
    switch (kind) {
      case Kind::kInt:
        return Sort::kInt;
      case Kind::kLong:
        return Sort::kLong;
      case Kind::kFloat:
        return Sort::kFloat;
      case Kind::kDouble:
        return Sort::kDouble;
      default:
        return Sort::kReference;
    }
  }
};

using Types = std::span<const Type>;

}  // namespace hotwick::bytecode
