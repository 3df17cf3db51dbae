#pragma once

#include <asm/perf_regs.h>
#include <elf.h>

#include <array>
#include <cstdint>
#include <string_view>

namespace hotwick::recorder {

inline constexpr uint32_t kElfMachine = EM_AARCH64;

// perf gives registers in the order of their bits, so sp comes first.
inline constexpr uint64_t kPerfSpAndPc =
    uint64_t{1} << PERF_REG_ARM64_SP | uint64_t{1} << PERF_REG_ARM64_PC;

// Numbered as in DWARF.
inline constexpr auto kRegisterNames = std::to_array<std::string_view>(
    {"x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",  "x7",  "x8",  "x9",  "x10",
     "x11", "x12", "x13", "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21",
     "x22", "x23", "x24", "x25", "x26", "x27", "x28", "fp",  "lr",  "sp",  "pc"});
inline constexpr std::string_view kFlagsName = "pstate";

}  // namespace hotwick::recorder

// Rows of the table in wait_states.cc that are for this architecture alone.
#define HOTWICK_OWN_SYSTEM_CALLS CALL(mkdirat, kIo),
