#pragma once

// How HotSpot uses the registers and the stack of x86-64.

#include <bit>
#include <cstdint>
#include <optional>

#include "unwind/registers.h"
#include "unwind/x86_64/decoder.h"

namespace hotwick::hotspot {

using unwind::x86::Decode;
using unwind::x86::Instruction;
using unwind::x86::kNoRegister;
using unwind::x86::kR13;
using unwind::x86::kRax;
using unwind::x86::kRbp;
using unwind::x86::kRbx;
using unwind::x86::kRdx;
using unwind::x86::kRsp;

// Numbered as in machine code.
inline constexpr uint8_t kSpNumber = kRsp;
inline constexpr uint8_t kFpNumber = kRbp;
// An exception travels with the return address that it has replaced in this one.
inline constexpr uint8_t kThrowerNumber = kRdx;

// The interpreter's.
inline constexpr unwind::Register kMethodRegister = unwind::Register::kRbx;
inline constexpr unwind::Register kBytecodeRegister = unwind::Register::kR13;
// On the way into it, this has the caller's sp.
inline constexpr unwind::Register kUsualSenderSpRegister = unwind::Register::kR13;

// A callee never begins above its caller's sp.
inline constexpr uintptr_t kLargestOverlap = 0;

// In words from a frame's fp.
inline constexpr intptr_t kBytecodeSlot = -8;
inline constexpr intptr_t kBytecodeSlotIn8 = -7;
inline constexpr intptr_t kCallWrapperSlot = -6;

// Of a reference of generational ZGC's. One of four bits is set, and the address starts above it.
inline constexpr uintptr_t kInvertedColourBits = 0;
inline uintptr_t WithoutColour(uintptr_t reference) {
  constexpr int kFirstRemapBit = 12;
  constexpr uintptr_t kLastRemapBit = 8;
  return reference >>
         (kFirstRemapBit + 1 + std::countr_zero(reference >> kFirstRemapBit | kLastRemapBit));
}

// What a stub has pushed beyond its frame for the call that returns to `address`.
inline int32_t PushedForCall(const unwind::Memory& /*code*/, uintptr_t /*address*/) { return 0; }

// A return address stays on the stack across a call.
inline std::optional<unwind::Register> ParkedReturnRegister(const unwind::Memory& /*code*/,
                                                            uintptr_t /*address*/) {
  return std::nullopt;
}

}  // namespace hotwick::hotspot
