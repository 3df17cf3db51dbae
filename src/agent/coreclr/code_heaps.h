#pragma once

// Finds the runtime's code in its executable memory, by the headers that the JIT leaves there. The
// runtime's own lists have no dynamic methods and no stubs. Nothing here calls it.

#include <array>
#include <cstdint>
#include <optional>

#include "agent/coreclr/code_layout.h"
#include "agent/coreclr/profiling_api.h"
#include "base/array.h"
#include "unwind/memory.h"

namespace hotwick::agent::coreclr {

struct AddressRange {
  uintptr_t start = 0;
  uintptr_t end = 0;

  bool Holds(uintptr_t address) const { return start <= address && address < end; }
};

// The executable memory that has no file behind it; or only the runtime's part of that, where it
// maps its code twice. False if /proc cannot tell.
bool ListCodeMappings(base::Array<AddressRange>& mappings);

// Reads a mapping from its start to its end in few system calls.
class MappingWindow final : public unwind::Memory {
 public:
  explicit MappingWindow(const unwind::Memory& source) : source_(source) {}

  void Open(AddressRange mapping) {
    mapping_ = mapping;
    held_ = {};
  }
  bool Read(uintptr_t address, void* out, size_t size) const override;

 private:
  const unwind::Memory& source_;
  AddressRange mapping_;
  mutable AddressRange held_;
  mutable std::array<char, 64 << 10> bytes_;
};

struct HeapMethod {
  uintptr_t start;
  uintptr_t end;  // Of its last funclet.
  FunctionId function;
  uintptr_t heap;  // Its start. All of a heap is one loader's, and is freed with that.
  uintptr_t debug_info;
  bool freeable;  // A DynamicMethod, which is freed by itself.
  bool freed;
};

// The method that begins at `start`, if the word before that leads to a header which says so.
std::optional<HeapMethod> HeapMethodAt(const unwind::Memory& memory, AddressRange mapping,
                                       uintptr_t start);

// The stubs in `gap`, which holds no method: whole pages, or blocks whose header is a small number.
std::optional<AddressRange> StubsIn(const unwind::Memory& memory, AddressRange gap);

}  // namespace hotwick::agent::coreclr
