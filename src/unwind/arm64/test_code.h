#pragma once

// Instructions for tests.

#include <cstdint>
#include <span>
#include <vector>

#include "unwind/memory.h"

namespace hotwick::unwind::test_code {

using Code = std::vector<uint32_t>;

inline constexpr uintptr_t kCode = 0x10000;

inline constexpr uint32_t kPush48 = 0xa9bd7bfd;        // stp x29, x30, [sp, #-48]!
inline constexpr uint32_t kPop48 = 0xa8c37bfd;         // ldp x29, x30, [sp], #48
inline constexpr uint32_t kPop16 = 0xa8c17bfd;         // ldp x29, x30, [sp], #16
inline constexpr uint32_t kFpFromSp = 0x910003fd;      // mov x29, sp
inline constexpr uint32_t kSpFromFp = 0x910003bf;      // mov sp, x29
inline constexpr uint32_t kGrow32 = 0xd10083ff;        // sub sp, sp, #32
inline constexpr uint32_t kShrink32 = 0x910083ff;      // add sp, sp, #32
inline constexpr uint32_t kSaveAt16 = 0xa9017bfd;      // stp x29, x30, [sp, #16]
inline constexpr uint32_t kLoadAt16 = 0xa9417bfd;      // ldp x29, x30, [sp, #16]
inline constexpr uint32_t kFpAt16 = 0x910043fd;        // add x29, sp, #16
inline constexpr uint32_t kGrowByX8 = 0xcb2863ff;      // sub sp, sp, x8
inline constexpr uint32_t kShrinkByX8 = 0x8b2863ff;    // add sp, sp, x8
inline constexpr uint32_t kSign = 0xd503233f;          // paciasp
inline constexpr uint32_t kAuthenticate = 0xd50323bf;  // autiasp
inline constexpr uint32_t kCallX8 = 0xd63f0100;        // blr x8
inline constexpr uint32_t kJumpX8 = 0xd61f0100;        // br x8
inline constexpr uint32_t kSkipIfZero = 0xb4000040;    // cbz x0, over one instruction
inline constexpr uint32_t kReturn = 0xd65f03c0;
inline constexpr uint32_t kNop = 0xd503201f;
inline constexpr uint32_t kTrap = 0xd4200020;

constexpr uint32_t JumpBy(int instructions) { return 0x14000000 | (instructions & 0x3ffffff); }
constexpr uint32_t CallBy(int instructions) { return 0x80000000 | JumpBy(instructions); }

constexpr uintptr_t At(uintptr_t index) { return kCode + index * sizeof(uint32_t); }
inline MemoryCopy MemoryOf(const Code& code) { return {kCode, std::as_bytes(std::span(code))}; }

}  // namespace hotwick::unwind::test_code
