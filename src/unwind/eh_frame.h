#pragma once

#include <cstdint>
#include <optional>

#include "unwind/memory.h"
#include "unwind/rule.h"

namespace hotwick::unwind {

struct NativeFunction {
  uintptr_t start = 0;
  std::optional<Rule> rule;  // None where the description needs more than a Rule can say.
};

// Looks `instruction` up in the .eh_frame_hdr at `table`. Ends on any bytes.
std::optional<NativeFunction> FindInEhFrame(const Memory& memory, uintptr_t table,
                                            uintptr_t instruction);

// Some linkers write no .eh_frame for their PLT. The rule at `instruction`, if it is such a stub's
// jump to its target.
std::optional<Rule> LinkageStubRule(const Memory& memory, uintptr_t instruction);

// Whether `address` is the start of a signal trampoline. Not all of them have an .eh_frame.
bool IsSignalReturn(const Memory& memory, uintptr_t address);

}  // namespace hotwick::unwind
