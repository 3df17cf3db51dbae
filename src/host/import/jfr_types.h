#pragma once

// A chunk describes its own types, and their layouts differ by JDK and by writer. So a field is
// always found by its name.

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "host/import/jfr_cursor.h"

namespace hotwick::imports::jfr {

// What a field means to us. jfr_types.cc has the names that stand for each.
enum class Key : uint8_t {
  kUnused,
  kTime,
  kDuration,
  kThread,
  kSubject,  // The thread that starts or ends.
  kStack,
  kClass,
  kMethod,
  kType,  // A method's class, or how a frame ran.
  kName,
  kJavaName,
  kValue,
  kId,
  kState,
  kCount,
  kPeriod,
  kFailed,
  kSize,
  kWeight,
  kAddress,
  kMessage,
  kCause,
  kCollected,
  kPauses,
  kSafepoint,
  kLevel,
  kSucceeded,
  kOsr,
  kVirtual,
  kTruncated,
  kFrames,
  kLine,
  kDescriptor,
  kVersion,
  kOptions,
  kArguments,
  kLaunch,
};
inline constexpr size_t kKeys = static_cast<size_t>(Key::kLaunch) + 1;

enum class Layout : uint8_t { kNumber, kByte, kFloat, kDouble, kText, kFields };

struct Type;

struct Field {
  const Type* type = nullptr;
  Key key = Key::kUnused;
  Layout layout = Layout::kNumber;  // Of one value.
  bool pooled = false;              // The value is the key of a constant of `type`.
  bool array = false;
};

// The constants that we look into. Of any other, only a text is read.
enum class Role : uint8_t { kOther, kThread, kClass, kMethod, kStack };

struct Type {
  uint64_t id = 0;
  uint32_t index = 0;  // Among the chunk's types.
  std::string name;
  Layout layout = Layout::kFields;
  Role role = Role::kOther;
  std::vector<Field> fields;
  bool only_numbers = false;                 // It has fields, and each is one number.
  std::array<const Field*, kKeys> by_key{};  // Null for one that it lacks.
};

// One value of a type that has fields.
class Record {
 public:
  Record(const Type& type, Cursor& cursor) : type_(&type) { Read(cursor); }

  const Field* field(Key key) const { return type_->by_key[static_cast<size_t>(key)]; }
  // A number or a constant's key; of anything else, its offset in the chunk. 0 if there is none.
  uint64_t operator[](Key key) const {
    return field(key) == nullptr ? 0 : values_[static_cast<size_t>(key)];
  }

  // Passes over a value of any type.
  static void Skip(const Type& type, Cursor& cursor);

 private:
  void Read(Cursor& cursor);

  const Type* type_;
  std::array<uint64_t, kKeys> values_;  // Set only for the keys that the type has.
};

// The types of one chunk. They point to each other, so they can be moved but not copied.
class Types {
 public:
  // `cursor` is just after the type of a metadata record.
  static std::optional<Types> Parse(Cursor cursor);

  Types() = default;
  Types(Types&&) = default;
  Types& operator=(Types&&) = default;

  const std::vector<Type>& all() const { return types_; }
  const Type* WithId(uint64_t id) const;

 private:
  std::vector<Type> types_;  // In the order of their ids.
};

}  // namespace hotwick::imports::jfr
