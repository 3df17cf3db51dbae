#pragma once

// The one class that woven code calls. All its methods are `public static native`. The boot loader
// defines it in java.lang, which every module reads and every loader must leave to the boot loader.
//
// Values travel in two arrays, `Object[] objects` and `long[] numbers`. Value i is objects[i] if
// its type is a reference, and otherwise numbers[i]: an integer of any width, or what floatBits or
// doubleBits gave. An array that would hold nothing is null, and either may end after its last
// value. A call's values are `this`, then the arguments as they were at entry, then the result.
// `this` is value 0 in a static method too; it is null there, and while its constructor has not
// called super.
//
// Woven code drops a VirtualMachineError or a LinkageError that these calls raise, and goes on
// without them. So a call may begin and never finish, or finish with a start of 0. A native must
// leave no other exception pending. Calls in flight outlive their probe, and bring stale sites.

#include <array>
#include <cstdint>

#include "rewrite/bytecode/bytes.h"

namespace hotwick::bytecode {

inline constexpr const char* kBridgeName = "java/lang/HotwickProbe";
// A `static int`, which woven code raises, without a lock, when it could not call `finish`.
inline constexpr const char* kMissedCallsField = "missedCalls";

enum class Native : uint8_t {
  // long start = begin(int site)
  kBegin,
  // long ticket = finish(int site, long start, boolean failed)
  // With Calls::kCount, a call that returns with a negative start does without it.
  kFinish,
  // called(int site, long ticket, objects, numbers, Throwable thrown)
  // Only with Calls::kRecord, if the ticket is not 0. With `thrown` there is no result.
  kCalled,
  // int token = beginStep(int site). With a token of 0 the next two are not called.
  kBeginStep,
  // stepLine(int token, int line)
  kStepLine,
  // endStep(int site, int token, objects, numbers, Throwable thrown)
  kEndStep,
  // boolean wanted(int site), which comes before each log, watch and inject.
  kWanted,
  // log(int site, int tag, objects, numbers)
  kLog,
  // watch...(int site, int tag, Object owner, value), before a write and after a read. The owner
  // is null for a static field, and before its constructor has called super. A float comes as a
  // double.
  kWatchObject,
  kWatchLong,
  kWatchDouble,
  // boolean inject(int site, objects, numbers): whether to return or throw. A delay passes in it.
  kInject,
  // value = injected...(int site), cast to the method's result. A failed cast ends the injection.
  kInjectedObject,
  kInjectedLong,
  kInjectedDouble,
  // Throwable injectedThrowable(int site). With null the method runs as usual.
  kInjectedThrowable,
  // long floatBits(float), long doubleBits(double)
  kFloatBits,
  kDoubleBits,
};

struct NativeMethod {
  const char* name;
  const char* descriptor;
};

// In the order of Native.
inline constexpr std::array<NativeMethod, 18> kNatives = {{
    {"begin", "(I)J"},
    {"finish", "(IJZ)J"},
    {"called", "(IJ[Ljava/lang/Object;[JLjava/lang/Throwable;)V"},
    {"beginStep", "(I)I"},
    {"stepLine", "(II)V"},
    {"endStep", "(II[Ljava/lang/Object;[JLjava/lang/Throwable;)V"},
    {"wanted", "(I)Z"},
    {"log", "(II[Ljava/lang/Object;[J)V"},
    {"watchObject", "(IILjava/lang/Object;Ljava/lang/Object;)V"},
    {"watchLong", "(IILjava/lang/Object;J)V"},
    {"watchDouble", "(IILjava/lang/Object;D)V"},
    {"inject", "(I[Ljava/lang/Object;[J)Z"},
    {"injectedObject", "(I)Ljava/lang/Object;"},
    {"injectedLong", "(I)J"},
    {"injectedDouble", "(I)D"},
    {"injectedThrowable", "(I)Ljava/lang/Throwable;"},
    {"floatBits", "(F)J"},
    {"doubleBits", "(D)J"},
}};

// Replaces what `out` holds. False if memory ran out.
[[nodiscard]] bool WriteBridgeClass(Writer& out);

}  // namespace hotwick::bytecode
