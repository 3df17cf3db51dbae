#pragma once

// Where the runtime keeps the unwind data of its code. Nothing here calls the runtime.

#include <cstdint>
#include <optional>

#include "agent/coreclr/profiling_api.h"
#include "unwind/function_table.h"
#include "unwind/memory.h"

namespace hotwick::agent::coreclr {

struct CompiledCode {
  unwind::FunctionTable functions;  // The body, and then the funclets.
  uintptr_t debug_info = 0;
};

// The JIT-compiled code at `start`. Its header is private to the runtime, so it is believed only if
// it names `function`.
std::optional<CompiledCode> ReadCodeHeader(const unwind::Memory& memory, uintptr_t start,
                                           FunctionId function);

// 0 if it cannot be read.
ClassId ClassOfMethod(const unwind::Memory& memory, FunctionId function);

// The ReadyToRun image around `instruction`, whether it is a file of its own, a composite image or
// a part of a single-file program. It may take 70,000 reads, so no Pass must be held.
std::optional<unwind::PeImage> FindImageAround(const unwind::Memory& memory, uintptr_t instruction);

// Whether `page` is the runtime's patchable copy of the code that stores a reference in the heap.
bool HoldsWriteBarrier(const unwind::Memory& memory, uintptr_t page);

}  // namespace hotwick::agent::coreclr
