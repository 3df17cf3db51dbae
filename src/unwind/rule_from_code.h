#pragma once

// musl is built without unwind tables and without frame pointers. But the code that is still to
// run has to find its caller too, so following it to a return gives the rule.

#include <optional>

#include "unwind/context.h"
#include "unwind/memory.h"
#include "unwind/rule.h"

namespace hotwick::unwind {

// None unless a return is found, or `pc` is at a thread's start. Ends on any bytes.
std::optional<Rule> RuleFromCode(const Memory& code, ProgramCounter pc);

}  // namespace hotwick::unwind
