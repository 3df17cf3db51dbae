#pragma once

#include <capstone/capstone.h>

namespace hotwick::symbols {

inline constexpr cs_arch kInstructionSet = CS_ARCH_ARM64;
inline constexpr cs_mode kInstructionMode = CS_MODE_ARM;

}  // namespace hotwick::symbols
