#pragma once

// Puts probes into a method's body, which may be any bytes. Each function gives nothing, or why the
// method is refused, in words that go on from "cannot probe NAME: ".

#include <cstdint>
#include <span>
#include <string_view>

#include "rewrite/il/metadata.h"
#include "rewrite/il/natives.h"
#include "rewrite/il/woven_body.h"

namespace hotwick::rewrite::il {

struct DeclaringType {
  Token token = 0;  // A TypeDef.
  uint32_t type_parameters = 0;
};

struct Method {
  Metadata& metadata;
  const Natives& natives;
  Bytes body;
  Bytes signature;
  DeclaringType type;
};

// trace and step

// Where a statement begins. They are given in the order of their offsets, here and below.
struct LineStart {
  uint32_t offset;
  uint32_t line;
};

struct CallProbe {
  uint32_t site = 0;
  bool with_values = false;
  std::span<const LineStart> lines;  // With any, the probe is a step.
};

std::string_view WeaveCalls(const Method& method, const CallProbe& probe, WovenBody& out);

// The FieldDefs of an async method's state machine. It lacks those of values that are never used.
struct StateMachine {
  Token state = 0;
  Token builder = 0;
  Token self = 0;
  std::span<const Token> arguments;
  // The async method's. The machine's type parameters are this type's, and then the method's.
  DeclaringType outer;
};

std::string_view WeaveAsyncCalls(const Method& move_next, const StateMachine& machine,
                                 const CallProbe& probe, WovenBody& out);

// inject

struct Constant {
  enum class Kind : uint8_t { kVoid, kNull, kBool, kInteger, kReal, kText };

  Kind kind = Kind::kVoid;
  int64_t integer = 0;
  double real = 0;
  std::string_view text;
  Element enum_element = Element::kNone;  // Set if the result is an enum, and `integer` its value.
};

struct FaultProbe {
  enum class Kind : uint8_t { kReturn, kThrow, kDelay };

  uint32_t site = 0;
  Kind kind = Kind::kDelay;
  Constant value;
  uint64_t out_parameters = 0;  // A bit for each. An early return clears them.
  bool is_async = false;        // The exception then goes into the task.
  // The exception's constructor takes `strings` strings, and the message is the one at
  // `message_at`.
  Token constructor = 0;
  uint32_t strings = 0;
  uint32_t message_at = 0;
  std::string_view message;
};

std::string_view WeaveFault(const Method& method, const FaultProbe& probe, WovenBody& out);
// What an injected constant stands for: the result, or what is inside its task and its Nullable.
Type ConstantTypeOf(const Metadata& metadata, Type result);

// log

struct Variable {
  enum class Kind : uint8_t { kNone, kThis, kArgument, kLocal, kOwnField };

  Kind kind = Kind::kNone;
  uint32_t index = 0;  // Arguments do not count `this`. For a field of `this`, its FieldDef.
};

struct LinePoint {
  uint32_t offset = 0;
  uint32_t site = 0;
  Variable self;  // What is reported as `this`.
  std::span<const Variable> variables;
};

std::string_view WeaveLines(const Method& method, std::span<const LinePoint> points,
                            WovenBody& out);

// watch

struct WatchedField {
  // A reference does not say which its type is. What has an unknown one reports no `this`.
  enum class Owner : uint8_t { kUnknown, kObject, kStruct };

  Token token = 0;  // A FieldDef or a MemberRef.
  uint32_t site = 0;
  Owner owner = Owner::kUnknown;
};

struct FieldProbe {
  std::span<const WatchedField> fields;  // In the order of their tokens.
  bool reads = false;
};

struct FieldUse {
  const WatchedField* accessed = nullptr;   // Any one, if there is something to weave.
  const WatchedField* addressed = nullptr;  // Any one whose address is taken.
};

FieldUse FindFieldUse(Bytes body, const FieldProbe& probe);
std::string_view WeaveFields(const Method& method, const FieldProbe& probe, WovenBody& out);

}  // namespace hotwick::rewrite::il
