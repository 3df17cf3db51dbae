#pragma once

// How a probe reads the program's values. A runtime implements both classes, on the stack of the
// thread that hit the probe. Nothing here may run the program's code, or change anything.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace hotwick::agent {

// It lasts as long as the ProbedFrame that it came from. A runtime takes boxes and Nullables apart.
struct Value {
  enum class Kind : uint8_t {
    kMissing,  // There is none, or it cannot be read; `text` may say why.
    kNull,
    kBool,
    kSigned,  // With a `text`, an enum's constant: it is shown by name, and equals both.
    kUnsigned,
    kFloat,
    kDouble,
    kChar,
    kText,    // UTF-8 of the agent's own, in `text`.
    kString,  // This and the next two are read through `handle`.
    kArray,   // Or a span.
    kObject,  // Or a struct.
  };

  Kind kind = Kind::kMissing;
  int64_t integer = 0;
  double real = 0;
  std::string_view text;
  // The runtime's own.
  uintptr_t handle = 0;
  uintptr_t type = 0;

  static Value Missing(std::string_view why = {}) { return {.text = why}; }
  static Value Null() { return {Kind::kNull}; }
  static Value Bool(bool value) { return {Kind::kBool, value ? 1 : 0}; }
  static Value Signed(int64_t value) { return {Kind::kSigned, value}; }
  static Value Unsigned(uint64_t value) { return {Kind::kUnsigned, static_cast<int64_t>(value)}; }
  static Value Float(float value) { return {.kind = Kind::kFloat, .real = value}; }
  static Value Double(double value) { return {.kind = Kind::kDouble, .real = value}; }
  static Value Char(char16_t unit) { return {Kind::kChar, unit}; }
  static Value Text(std::string_view text) { return {.kind = Kind::kText, .text = text}; }

  bool missing() const { return kind == Kind::kMissing; }
};

// The core knows the common collections, exceptions and auto-properties by their fields. Every name
// lasts as long as the values do. For one hit it asks for at most kMaxReads values.
class Inspector {
 public:
  static constexpr size_t kMaxReads = 1024;

  // Of a kString, kArray or kObject, spelled as in a frame name.
  virtual std::string_view TypeName(const Value& value) = 0;
  // The same for the class `up` levels above; empty past the last.
  virtual std::string_view BaseTypeName(const Value& /*value*/, size_t /*up*/) { return {}; }
  // Whether two of those are the same object.
  virtual bool Same(const Value& one, const Value& other) { return one.handle == other.handle; }

  // Of a kString, in UTF-16 units, or of a kArray.
  virtual size_t Length(const Value& value) = 0;
  // What is asked for lies within the length.
  virtual void ReadString(const Value& string, size_t start, std::span<char16_t> units) = 0;
  virtual Value Element(const Value& array, size_t index) = 0;

  // The instance fields of a kObject: its own class's first, and then those that it inherits.
  virtual size_t FieldCount(const Value& object) = 0;
  virtual std::string_view FieldName(const Value& object, size_t index) = 0;
  virtual Value Field(const Value& object, size_t index) = 0;

 protected:
  ~Inspector() = default;
};

// The place where a probe was hit. What does not apply there is Value::Missing().
class ProbedFrame {
 public:
  virtual Inspector& inspector() = 0;
  // True once something could not be read that a second try could read. The core then does and
  // counts nothing, and answers Verdict::kAgain. On a last try it must stay false.
  virtual bool wants_another_try() const { return false; }

  // For watch, the object that has the field.
  virtual Value This() { return {}; }
  virtual size_t ArgumentCount() { return 0; }
  virtual std::string_view ArgumentName(size_t /*index*/) { return {}; }  // Empty if unknown.
  virtual Value Argument(size_t /*index*/) { return {}; }
  virtual Value Local(std::string_view /*name*/) { return {}; }
  // Of the probed method's class.
  virtual Value Static(std::string_view /*name*/) { return {}; }

  // At a call's end. The first is missing for a void method, and the second unless it threw.
  virtual Value Result() { return {}; }
  virtual Value Exception() { return {}; }

  // For watch: what is read or written, and before a write what was there.
  virtual Value FieldValue() { return {}; }
  virtual Value OldFieldValue() { return {}; }

 protected:
  ~ProbedFrame() = default;
};

}  // namespace hotwick::agent
