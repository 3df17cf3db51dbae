#pragma once

// The private layout of the runtime's types, on .NET 8 to 10. All of it is read through a memory
// that can fail, and whatever points back is checked, so any address may be asked about.

#include <algorithm>
#include <cstdint>
#include <optional>

#include "agent/coreclr/profiling_api.h"
#include "unwind/memory.h"

namespace hotwick::agent::coreclr {

inline constexpr size_t kWord = sizeof(uintptr_t);

// The start of a MethodTable, which is what a ClassId points to.
struct TypeHeader {
  uint32_t flags;
  uint32_t base_size;
  uint32_t with_row;
  uint32_t counts;
  ClassId parent;
  ModuleId module;
  uintptr_t auxiliary;
  uintptr_t class_or_canonical;
  ClassId element;  // Of an array.

  uint32_t element_size() const { return (flags & 0x8000'0000) != 0 ? flags & 0xffff : 0; }
  // Of a class, or of a struct in its box.
  uint32_t field_bytes() const { return base_size - uint32_t{2 * kWord}; }
  uint32_t interfaces() const { return counts >> 16; }
  bool has_references() const { return (flags & 0x100'0000) != 0; }
  bool is_array() const { return (flags & 0xc'0000) == 0x8'0000; }
  bool is_struct() const { return (flags & 0xc'0000) == 0x4'0000; }
  // The collector fills its gaps with objects of such a type.
  bool is_filler() const { return element_size() == 1 && !is_array(); }
  bool is_generic() const { return element_size() == 0 && (flags & 0x30) != 0; }
  bool is_collectible(int runtime_major) const {
    return (flags & (runtime_major == 8 ? 0x1000'0000 : 0x20'0000)) != 0;
  }
  // In its module's table of types.
  uint32_t row(int runtime_major) const { return with_row >> (runtime_major == 8 ? 16 : 8); }
  // Neither open nor the shared form of many.
  bool is_exact() const {
    return (flags & 0x2000'0000) == 0 && (!is_generic() || (flags & 0x20) == 0);
  }
};

struct Field {
  Token token;
  // From the first field of an instance, or from the first of its type's static references.
  uint32_t offset;
  bool is_static;
  bool is_thread_static;
  bool is_reference;
  bool is_struct;  // A static one is boxed.
  bool is_in_image;
  uint8_t element_type;  // An enum has that of its number.
};

class TypeLayouts {
 public:
  TypeLayouts(int runtime_major, const unwind::Memory& memory)
      : runtime_major_(runtime_major), memory_(memory) {}

  int runtime_major() const { return runtime_major_; }
  const unwind::Memory& memory() const { return memory_; }
  // 0 where it cannot be read.
  uintptr_t Word(uintptr_t address) const { return memory_.Load(address).value_or(0); }

  // Nothing unless `type` is a class, a struct, an array or the filler.
  std::optional<TypeHeader> HeaderOf(ClassId type) const;
  bool IsCollectible(const TypeHeader& header) const {
    return header.is_collectible(runtime_major_);
  }
  uint32_t RowOf(const TypeHeader& header) const { return header.row(runtime_major_); }
  // The module that it lives and dies with.
  ModuleId OwnerOf(const TypeHeader& header) const;

  // Calls visit(field) for those that the type itself declares.
  template <typename Visit>
  void ForEachField(const TypeHeader& header, Visit visit) const {
    const uintptr_t description = ClassOf(header);
    const ClassId canonical = Word(description + 2 * kWord);
    uintptr_t at = Word(description + 3 * kWord);
    for (; const auto field = FieldAt(at, canonical); at += 2 * kWord) visit(*field);
  }
  // Nothing unless a field of `owner` is described there.
  std::optional<Field> FieldAt(uintptr_t address, ClassId owner) const;

 private:
  // Its EEClass, which the instantiations that share code have in common.
  uintptr_t ClassOf(const TypeHeader& header) const;

  int runtime_major_;
  const unwind::Memory& memory_;
};

// Calls visit(offset) for each place where an object of `size` bytes can hold a reference. It reads
// the collector's own map, just before the type, directly: the type must be alive and have
// references.
template <typename Visit>
void ForEachReference(ClassId type, uint64_t size, Visit visit) {
  const auto* map = reinterpret_cast<const int64_t*>(type);
  const int64_t runs = map[-1];
  // A run's length is kept less the size of the object, so that it fits arrays too.
  for (int64_t run = 1; run <= runs; ++run) {
    const uint64_t start = map[-2 * run];
    const uint64_t end = std::min(start + map[-2 * run - 1] + size, size - kWord);
    for (uint64_t offset = start; offset < end; offset += kWord) visit(offset);
  }
  // An array of structs repeats a pattern of references and gaps.
  for (uint64_t offset = runs < 0 ? map[-2] : size; offset < size - kWord;) {
    for (int64_t run = 0; run > runs; --run) {
      const auto pattern = static_cast<uint64_t>(map[run - 3]);
      for (auto left = static_cast<uint32_t>(pattern); left > 0; --left, offset += kWord) {
        visit(offset);
      }
      offset += pattern >> 32;
    }
  }
}

}  // namespace hotwick::agent::coreclr
