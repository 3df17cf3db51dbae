#pragma once

#include <asm/perf_regs.h>
#include <elf.h>

#include <array>
#include <cstdint>
#include <string_view>

namespace hotwick::recorder {

inline constexpr uint32_t kElfMachine = EM_X86_64;

// perf gives registers in the order of their bits, so sp comes first.
inline constexpr uint64_t kPerfSpAndPc = 1U << PERF_REG_X86_SP | 1U << PERF_REG_X86_IP;

// Numbered as in DWARF.
inline constexpr auto kRegisterNames =
    std::to_array<std::string_view>({"rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp", "r8",
                                     "r9", "r10", "r11", "r12", "r13", "r14", "r15", "rip"});
inline constexpr std::string_view kFlagsName = "rflags";

}  // namespace hotwick::recorder

// Rows of the table in wait_states.cc that are for this architecture alone.
// clang-format off
#define HOTWICK_OWN_SYSTEM_CALLS                                                              \
  CALL(pause, kWaiting), CALL(vfork, kWaiting), CALL(epoll_wait, kIo), CALL(poll, kIo),       \
  CALL(select, kIo), CALL(open, kIo), CALL(stat, kIo), CALL(lstat, kIo), CALL(rename, kIo),   \
  CALL(unlink, kIo), CALL(mkdir, kIo),
// clang-format on
