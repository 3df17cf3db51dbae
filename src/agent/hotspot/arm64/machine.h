#pragma once

// How HotSpot uses the registers and the stack of arm64.

#include <cstdint>
#include <optional>

#include "unwind/arm64/decoder.h"
#include "unwind/registers.h"

namespace hotwick::hotspot {

using unwind::arm64::Decode;
using unwind::arm64::Instruction;
using unwind::arm64::kInstructionBytes;
using unwind::arm64::kLr;
using unwind::arm64::kNoRegister;

// Numbered as in machine code.
inline constexpr uint8_t kSpNumber = unwind::arm64::kSp;
inline constexpr uint8_t kFpNumber = unwind::arm64::kFp;
// An exception travels with the return address that it has replaced in this one.
inline constexpr uint8_t kThrowerNumber = 3;

// The interpreter's.
inline constexpr unwind::Register kMethodRegister{12};
inline constexpr unwind::Register kBytecodeRegister{22};
// On the way into it, this has the caller's sp. InterpreterMap sees where a JDK uses another.
inline constexpr unwind::Register kUsualSenderSpRegister{13};

// An interpreted callee begins at its arguments, in what its caller keeps for operands.
inline constexpr uintptr_t kLargestOverlap = 1 << 20;

// In words from a frame's fp.
inline constexpr intptr_t kBytecodeSlot = -9;
inline constexpr intptr_t kBytecodeSlotIn8 = -7;
inline constexpr intptr_t kCallWrapperSlot = -8;

// Of a reference of generational ZGC's. Of the four bits that tell of moves, one is clear.
inline constexpr uintptr_t kInvertedColourBits = 0xf000;
inline uintptr_t WithoutColour(uintptr_t reference) { return reference >> 16; }

// What a stub has pushed beyond its frame for the call that returns to `address`: a pair of words,
// which it then drops or loads into scratch registers.
inline int32_t PushedForCall(const unwind::Memory& code, uintptr_t address) {
  constexpr int32_t kPair = 16;
  for (int nops = 0; nops < 4; ++nops, address += kInstructionBytes) {
    const auto next = Decode(code, address);
    if (!next || next->changes_flow() || next->target == kFpNumber) break;
    if (next->StackChange() == kPair) return kPair;
    if (next->target != kNoRegister || next->base != kNoRegister) break;
  }
  return 0;
}

// If the jump that ends at `address` goes through a register that calls preserve, that register.
inline std::optional<unwind::Register> ParkedReturnRegister(const unwind::Memory& code,
                                                            uintptr_t address) {
  constexpr uint8_t kFirstPreserved = 19;
  const auto jump = Decode(code, address - kInstructionBytes);
  if (!jump || jump->base < kFirstPreserved || jump->base >= kFpNumber) return std::nullopt;
  return unwind::Register{jump->base};
}

}  // namespace hotwick::hotspot
