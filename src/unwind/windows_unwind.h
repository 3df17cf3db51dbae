#pragma once

// The unwind data of Windows, x64's or ARM64's, which .NET uses for its compiled code on every
// operating system.

#include <cstddef>
#include <cstdint>
#include <optional>

#include "unwind/context.h"
#include "unwind/function_table.h"
#include "unwind/memory.h"
#include "unwind/rule.h"

namespace hotwick::unwind {

extern const size_t kRuntimeFunctionBytes;

// The entry at `address`, of a table that counts from `base`.
std::optional<RuntimeFunction> ReadRuntimeFunction(const Memory& memory, uintptr_t base,
                                                   uintptr_t address);

// Whether the unwind data at `address` are of the version that is known.
bool IsUnwindInfo(const Memory& memory, uintptr_t address);

// The rule at `pc`, be it in the prolog, the body or an epilog. Ends on any bytes.
std::optional<Rule> WindowsRuleAt(const Memory& memory, uintptr_t base,
                                  const RuntimeFunction& function, ProgramCounter pc);

}  // namespace hotwick::unwind
