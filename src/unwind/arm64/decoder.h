#pragma once

#include <cstdint>
#include <optional>

#include "unwind/memory.h"

namespace hotwick::unwind::arm64 {

// Registers, numbered as in machine code. There 31 is either of the last two.
inline constexpr uint8_t kFp = 29;
inline constexpr uint8_t kLr = 30;
inline constexpr uint8_t kSp = 31;
inline constexpr uint8_t kNoRegister = 32;

inline constexpr uintptr_t kInstructionBytes = 4;

// What an instruction does to the flow of control, and to whole integer registers.
struct Instruction {
  enum class Kind : uint8_t {
    kOther,             // Overwrites `target` and `second`.
    kConstant,          // target = immediate
    kInsert,            // Replaces 16 bits of target, at bit `shift`, with immediate.
    kPage,              // target = the instruction's page + immediate
    kAdd,               // target = base + immediate; also a move.
    kAddRegister,       // target = base + second
    kSubtractRegister,  // target = base - second
    kAnd,               // target = base & immediate
    kLoad,              // Of target and second, from base + immediate; then base += advance.
    kStore,             // Likewise. With neither register, the data are of no interest.
    kJump,              // By immediate.
    kBranch,            // By immediate, or not.
    kCall,              // By immediate, or to base.
    kIndirectJump,      // To base.
    kReturn,            // To base.
  };

  Kind kind = Kind::kOther;
  uint8_t target = kNoRegister;
  uint8_t second = kNoRegister;
  uint8_t base = kNoRegister;
  uint8_t shift = 0;
  int32_t advance = 0;
  int64_t immediate = 0;

  bool is_direct_call() const { return kind == Kind::kCall && base == kNoRegister; }
  bool changes_flow() const { return kind >= Kind::kJump; }
  bool Adds(uint8_t to, uint8_t from) const {
    return kind == Kind::kAdd && target == to && base == from;
  }
  // What it adds to the stack pointer, if that is a constant.
  int64_t StackChange() const {
    if (Adds(kSp, kSp)) return immediate;
    return base == kSp ? advance : 0;
  }
};

// None for what traps.
std::optional<Instruction> Decode(uint32_t bits);

inline std::optional<Instruction> Decode(const Memory& code, uintptr_t address) {
  return Decode(code.Load<uint32_t>(address).value_or(0));
}

}  // namespace hotwick::unwind::arm64
