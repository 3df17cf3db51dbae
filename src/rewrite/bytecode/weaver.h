#pragma once

// Weaves probes into a class file: bytes in, bytes out. bridge.h says what the woven code calls.

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "rewrite/bytecode/bytes.h"
#include "rewrite/bytecode/class_file.h"

namespace hotwick::bytecode {

// What happens at each call of a method.
enum class Calls : uint8_t {
  kNothing,
  kCount,   // begin and finish
  kRecord,  // The same, and `called`.
  kStep,
  kInjectReturn,
  kInjectThrow,
  kInjectDelay,
};

struct MethodProbes {
  Calls calls = Calls::kNothing;
  uint32_t site = 0;    // For `calls`.
  bool lines = false;   // Whether to ask WantsLine.
  bool fields = false;  // Whether to ask AtField.
};

// The bridge gets both back. The tag is the chooser's own, to tell the places of one site apart.
struct Place {
  uint32_t site = 0;
  uint32_t tag = 0;
};

// A local that certainly holds a value. Variable i is value i of `log`.
struct Variable {
  // "this", or from LocalVariableTable or MethodParameters; otherwise empty.
  std::string_view name;
  // Where the class does not tell: "I", "J", "F", "D" or "Ljava/lang/Object;".
  std::string_view descriptor;
  uint16_t slot = 0;
  int parameter = -1;  // Which parameter's slot it is in; `this` is not counted.
  bool passed = true;  // The chooser clears it for a value that it has no use for.
};

struct FieldAccess {
  Reference field;
  bool is_static = false;
  bool is_write = false;
};

enum class Refusal : uint8_t {
  kNoCode,
  kUnknownVersion,
  kMalformed,
  kTooLong,
  kTooManyLocals,
  kPoolFull,
  kConstructorReturn,
  kNoLines,
  kNoMemory,
};

// Completes "METHOD cannot be probed: ", without a full stop.
std::string_view Explain(Refusal refusal);

// Says which probes go where. Each question is asked once, a method at a time.
class Chooser {
 public:
  virtual MethodProbes ForMethod(const Member& method) = 0;
  virtual bool WantsLine(const Member& /*method*/, uint16_t /*line*/) { return false; }
  // Asked at each place where a wanted line begins: a `finally` or a `for` has several.
  virtual std::optional<Place> AtLine(const Member& /*method*/, uint16_t /*line*/,
                                      std::span<Variable> /*variables*/) {
    return {};
  }
  virtual std::optional<Place> AtField(const Member& /*method*/, const FieldAccess& /*access*/) {
    return {};
  }

  // One of these follows for each method that was to get a probe. A refused one stays as it was.
  // `outgrew_jit`: it now has over 8,000 bytes, so HotSpot will no longer compile it.
  virtual void Woven(const Member& /*method*/, bool /*outgrew_jit*/) {}
  virtual void Refused(const Member& method, Refusal refusal) = 0;

 protected:
  ~Chooser() = default;
};

enum class Outcome : uint8_t {
  kWoven,
  kUnchanged,
  kNoMemory,  // The class is unchanged, whatever Woven said.
};

// With kWoven, `out` holds the new class. Keeps no state, so any thread may call it at any time.
Outcome Weave(const ClassFile& file, Chooser& chooser, Writer& out);

}  // namespace hotwick::bytecode
