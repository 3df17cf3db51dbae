#pragma once

// The native functions that woven code calls, by address, for as long as the process lives.
//
// All but `run_errand` and `learn_instantiation` are called without a transition: no collection can
// start, and they may neither block nor call the runtime. None may change errno.

#include <cstdarg>
#include <cstdint>

namespace hotwick::rewrite::il {

// CorElementType.
enum class Element : uint8_t {
  kNone = 0x00,
  kVoid = 0x01,
  kBool = 0x02,
  kChar = 0x03,
  kI1 = 0x04,
  kU1 = 0x05,
  kI2 = 0x06,
  kU2 = 0x07,
  kI4 = 0x08,
  kU4 = 0x09,
  kI8 = 0x0a,
  kU8 = 0x0b,
  kR4 = 0x0c,
  kR8 = 0x0d,
  kString = 0x0e,
  kPointer = 0x0f,
  kByRef = 0x10,
  kValueType = 0x11,
  kClass = 0x12,
  kTypeParameter = 0x13,
  kArray = 0x14,
  kGeneric = 0x15,
  kTypedReference = 0x16,
  kNativeInt = 0x18,
  kNativeUnsigned = 0x19,
  kFunctionPointer = 0x1b,
  kObject = 0x1c,
  kVector = 0x1d,
  kMethodParameter = 0x1e,
  kRequiredModifier = 0x1f,
  kOptionalModifier = 0x20,
  kSentinel = 0x41,
  kPinned = 0x45,
};

// A value is passed as two words: the address of a local, and its type. The type is a ClassID, or
// below kFirstClassId an Element times two. Its lowest bit says that the local is a by-ref.
inline constexpr uintptr_t kFirstClassId = 0x100;
inline constexpr uintptr_t kByRefBit = 1;

struct PassedValue {
  // Of the value, or of the reference to an object. It holds only until the native returns. Null
  // if there is no value, or the by-ref is null.
  const void* address = nullptr;
  // Either this: a primitive, kNativeUnsigned for a pointer, or kObject for any reference,
  Element element = Element::kNone;
  // or this: a struct, an enum, or what a type parameter stands for, which may be any type.
  uintptr_t class_id = 0;
  bool by_ref = false;  // The address is then the program's own, and may be anything.
};

PassedValue TakeValue(va_list& values);

// A report always has the first three, if only without an address.
inline constexpr uint32_t kThisValue = 0;      // For watch, the object that has the field.
inline constexpr uint32_t kOutcomeValue = 1;   // The result, the exception or the field's value.
inline constexpr uint32_t kOldValue = 2;       // What a write replaces.
inline constexpr uint32_t kFirstVariable = 3;  // The arguments in order; for log, what was named.
inline constexpr uint32_t kMaxValues = 67;

enum class Occasion : uint32_t {
  kReturn,  // Of trace or step. After a tail call there is no result.
  kThrow,   // The same.
  kEntry,   // Of inject.
  kLine,
  kRead,
  kWrite,
};

// What woven code does after an errand.
enum class Next : uint32_t {
  kGoOn,
  kReportAgain,  // It goes on instead if no try is left.
  kMakeFault,    // Only at kEntry: return the constant, or throw.
};

inline constexpr uint32_t kMaxTries = 16;

struct Natives {
  // For a generic method, or one of a generic type, before any other call: gives the site that the
  // others then get, which may be 0. There follow `count` ClassIDs: the declaring type, and then
  // the method's own type arguments. If the first answers kUnknownInstantiation, the second is
  // called. Not for log and watch.
  static constexpr uint32_t kUnknownInstantiation = UINT32_MAX;
  uint32_t (*instantiation)(uint32_t site, uint32_t count, ...) = nullptr;
  uint32_t (*learn_instantiation)(uint32_t site, uint32_t count, ...) = nullptr;

  // trace. A duration that is not 0 is reported, as the `ticket`.
  uint64_t (*begin_call)(uint32_t site) = nullptr;
  uint64_t (*finish_call)(uint32_t site, uint64_t start, uint32_t failed) = nullptr;

  // step. The end of a call whose token is not 0 is reported, with that as the `ticket`.
  // Its last line is kEndOfCall, so that the report's time is not the call's.
  static constexpr uint32_t kEndOfCall = UINT32_MAX;
  uint32_t (*begin_step)(uint32_t site) = nullptr;
  void (*step_line)(uint32_t token, uint32_t line) = nullptr;

  // log, watch and inject report if this is not 0.
  uint32_t (*wanted)(uint32_t site) = nullptr;

  // There follow `count` values, for TakeValue. `tries_left` is 0 on the last try.
  // Gives 0, or an errand, which is any word.
  uint64_t (*report)(uint32_t site, Occasion occasion, uint64_t ticket, uint32_t tries_left,
                     uint32_t count, ...) = nullptr;
  // This may block and call the runtime: to learn a type, or to sleep.
  Next (*run_errand)(uint32_t site, uint64_t errand) = nullptr;

  // These keep an async call's start or token, by its task's id, from its first suspension to its
  // end. The second gives 0 if there is none. WeaveMethod fills them in.
  void (*suspend_call)(uint32_t site, uint32_t task, uint64_t start) = nullptr;
  uint64_t (*find_call)(uint32_t site, uint32_t task, uint32_t ends) = nullptr;
};

}  // namespace hotwick::rewrite::il
