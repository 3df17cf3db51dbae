#pragma once

// The JVM's instructions. Families that differ only in type come in the order of Sort.

#include <cstdint>
#include <optional>

#include "rewrite/bytecode/bytes.h"

namespace hotwick::bytecode {

enum Opcode : uint8_t {
  kNop = 0,
  kAconstNull = 1,
  kIconst0 = 3,
  kLconst0 = 9,
  kBipush = 16,
  kSipush = 17,
  kLdc = 18,
  kLdcW = 19,
  kLdc2W = 20,
  kIload = 21,
  kAload = 25,
  kIload0 = 26,
  kAload3 = 45,
  kAaload = 50,
  kIstore = 54,
  kAstore = 58,
  kIstore0 = 59,
  kAstore3 = 78,
  kLastore = 80,
  kAastore = 83,
  kPop = 87,
  kPop2 = 88,
  kDup = 89,
  kDup2X2 = 94,
  kSwap = 95,
  kIadd = 96,
  kIshl = 120,
  kIinc = 132,
  kI2l = 133,
  kL2i = 136,
  kF2d = 141,
  kD2f = 144,
  kLcmp = 148,
  kIfeq = 153,
  kIfne = 154,
  kIflt = 155,
  kGoto = 167,
  kJsr = 168,
  kRet = 169,
  kTableswitch = 170,
  kLookupswitch = 171,
  kIreturn = 172,
  kReturn = 177,
  kGetstatic = 178,
  kPutstatic = 179,
  kGetfield = 180,
  kPutfield = 181,
  kInvokevirtual = 182,
  kInvokespecial = 183,
  kInvokestatic = 184,
  kInvokeinterface = 185,
  kInvokedynamic = 186,
  kNew = 187,
  kNewarray = 188,
  kAnewarray = 189,
  kAthrow = 191,
  kCheckcast = 192,
  kInstanceof = 193,
  kMonitorenter = 194,
  kWide = 196,
  kMultianewarray = 197,
  kIfnull = 198,
  kIfnonnull = 199,
  kGotoW = 200,
  kJsrW = 201,
};

enum class Sort : uint8_t { kInt, kLong, kFloat, kDouble, kReference };

struct Instruction {
  uint32_t pc = 0;
  Bytes bytes;
  // The plain form: iload for iload_0 and for wide iload, ldc for ldc_w, goto for goto_w.
  uint8_t opcode = kNop;
  // A local's slot, an index in the pool, or newarray's type.
  uint16_t operand = 0;

  uint32_t end() const { return pc + static_cast<uint32_t>(bytes.size()); }
  bool is_load() const { return opcode >= kIload && opcode <= kAload; }
  bool is_store() const { return opcode >= kIstore && opcode <= kAstore; }
  bool is_return() const { return opcode >= kIreturn && opcode <= kReturn; }
  bool is_field_access() const { return opcode >= kGetstatic && opcode <= kPutfield; }
  bool is_switch() const { return opcode == kTableswitch || opcode == kLookupswitch; }
  // Of one target.
  bool is_branch() const {
    return (opcode >= kIfeq && opcode <= kJsr) || opcode == kIfnull || opcode == kIfnonnull;
  }
  // A jsr does, once its subroutine returns.
  bool goes_on() const {
    return opcode != kGoto && opcode != kAthrow && (opcode < kRet || opcode > kReturn);
  }

  // A switch's default comes first. A target may lie outside the code.
  size_t TargetCount() const;
  int64_t Target(size_t index) const;
  // Where in `bytes` that target's offset is.
  size_t TargetAt(size_t index) const;
};

// Nothing if the instruction is unknown or cut short.
std::optional<Instruction> Decode(Bytes code, uint32_t pc);

}  // namespace hotwick::bytecode
