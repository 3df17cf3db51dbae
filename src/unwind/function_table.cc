#include "unwind/function_table.h"

#include "unwind/pe_file.h"
#include "unwind/windows_unwind.h"

namespace hotwick::unwind {

std::optional<RuntimeFunction> RuntimeFunctionAt(const Memory& memory, const FunctionTable& table,
                                                 uint32_t index) {
  return ReadRuntimeFunction(memory, table.base, table.entries + index * kRuntimeFunctionBytes);
}

// An entry's first word is where it begins. Its end may take another read, so only one is asked
// for.
std::optional<uint32_t> FindFunctionIndex(const Memory& memory, const FunctionTable& table,
                                          uintptr_t instruction) {
  const uintptr_t offset = instruction - table.base;
  uint32_t after = 0;
  for (uint32_t high = table.count; after < high;) {
    const uint32_t middle = after + (high - after) / 2;
    const auto begin = memory.Load<uint32_t>(table.entries + middle * kRuntimeFunctionBytes);
    if (!begin) return std::nullopt;
    if (offset < *begin) {
      high = middle;
    } else {
      after = middle + 1;
    }
  }
  const auto entry = after != 0 ? RuntimeFunctionAt(memory, table, after - 1) : std::nullopt;
  return entry && offset < entry->end ? std::optional(after - 1) : std::nullopt;
}

std::optional<RuntimeFunction> FindRuntimeFunction(const Memory& memory, const FunctionTable& table,
                                                   uintptr_t instruction) {
  const auto index = FindFunctionIndex(memory, table, instruction);
  return index ? RuntimeFunctionAt(memory, table, *index) : std::nullopt;
}

std::optional<PeImage> ReadPeImage(const Memory& memory, uintptr_t base) {
  const auto file = PeFile::At(memory, base);
  if (!file) return std::nullopt;
  const auto [address, size] = file->DirectoryAt(PeFile::kExceptionTable);
  const FunctionTable functions{base, base + address,
                                static_cast<uint32_t>(size / kRuntimeFunctionBytes)};
  return PeImage{functions, file->image_size(), file->first_section_shift()};
}

}  // namespace hotwick::unwind
