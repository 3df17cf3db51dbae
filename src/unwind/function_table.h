#pragma once

// The table that leads from an address to its Windows-style unwind data. The form of an entry and
// of those data is the architecture's; see windows_unwind.h.

#include <cstddef>
#include <cstdint>
#include <optional>

#include "unwind/memory.h"

namespace hotwick::unwind {

// A RUNTIME_FUNCTION: a method's body or one of its funclets. All are offsets from the table's
// base.
struct RuntimeFunction {
  uint32_t begin;
  uint32_t end;
  uint32_t unwind_info;
};

// RuntimeFunctions in the order of their addresses.
struct FunctionTable {
  uintptr_t base = 0;
  uintptr_t entries = 0;
  uint32_t count = 0;
};

std::optional<RuntimeFunction> RuntimeFunctionAt(const Memory& memory, const FunctionTable& table,
                                                 uint32_t index);
std::optional<uint32_t> FindFunctionIndex(const Memory& memory, const FunctionTable& table,
                                          uintptr_t instruction);
std::optional<RuntimeFunction> FindRuntimeFunction(const Memory& memory, const FunctionTable& table,
                                                   uintptr_t instruction);

// A PE file that is mapped as an image.
struct PeImage {
  FunctionTable functions;
  size_t size = 0;
  uint32_t first_section_shift = 0;
};

std::optional<PeImage> ReadPeImage(const Memory& memory, uintptr_t base);

}  // namespace hotwick::unwind
