#pragma once

#include <cstdint>

#include "unwind/memory.h"
#include "unwind/rule.h"

namespace hotwick::unwind {

// The rule at `address` in a function without unwind data, which starts at `begin`: what its first
// instructions have done to the stack and the frame pointer by then. Its body is taken to do no
// more.
Rule PrologRule(const Memory& memory, uintptr_t begin, uintptr_t address);

}  // namespace hotwick::unwind
