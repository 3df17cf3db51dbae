#pragma once

#include <cstdint>

#include "unwind/memory.h"
#include "unwind/rule.h"

namespace hotwick::unwind {

// The rule at `address` in a function without unwind data, which starts at `begin`: what its first
// pushes, `mov rbp, rsp` and `sub rsp` have done by then. Its body is taken to do no more.
Rule PrologRule(const Memory& memory, uintptr_t begin, uintptr_t address);

}  // namespace hotwick::unwind
