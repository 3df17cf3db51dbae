#pragma once

// Lists the methods of a ReadyToRun image that the runtime has prepared to run. It keeps them in a
// private hash table, and must not be asked about any other address of the image. Nothing here
// calls it, and all ends on any bytes.

#include <cstdint>
#include <optional>

#include "agent/coreclr/profiling_api.h"
#include "base/array.h"
#include "unwind/function_table.h"
#include "unwind/memory.h"

namespace hotwick::agent::coreclr {

struct PreparedMethod {
  uintptr_t start;
  FunctionId function;
};

// The runtime's object for the image of `module`, which points to `functions`; or 0.
uintptr_t FindImageObject(const unwind::Memory& memory, ModuleId module,
                          const unwind::FunctionTable& functions);

// The address of that object's field which points to the table; or 0, also while it is empty.
uintptr_t FindPreparedTable(const unwind::Memory& memory, uintptr_t object,
                            const unwind::PeImage& image);

// False if `field` leads to no table of addresses in `image`.
bool ListPrepared(const unwind::Memory& memory, uintptr_t field, const unwind::PeImage& image,
                  base::Array<PreparedMethod>& methods);

struct PreparedCode {
  uint32_t size;         // With its funclets.
  uintptr_t debug_info;  // Or 0.
};

// None unless a function begins at `start`.
std::optional<PreparedCode> PreparedCodeAt(const unwind::Memory& memory,
                                           const unwind::FunctionTable& functions,
                                           uintptr_t debug_table, uintptr_t start);

}  // namespace hotwick::agent::coreclr
