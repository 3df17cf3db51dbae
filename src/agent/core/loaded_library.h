#pragma once

#include <link.h>

#include <cstdint>

namespace hotwick::agent {

// The dynamic section of a file that the loader holds.
class LoadedLibrary {
 public:
  LoadedLibrary() = default;
  explicit LoadedLibrary(const dl_phdr_info& file);
  // An empty one if no file holds `code`.
  static LoadedLibrary Around(const void* code);

  bool empty() const { return dynamic_ == nullptr; }
  uintptr_t base() const { return base_; }

  // 0 if the tag is absent.
  uintptr_t Value(Elf64_Sxword tag) const;
  template <typename T>
  const T* Table(Elf64_Sxword tag) const {
    // glibc has added the base to these, but not in the vDSO, which may be linked at any address.
    // musl never has.
    const uintptr_t value = Value(tag);
    return reinterpret_cast<const T*>(start_ <= value && value < end_ ? value : base_ + value);
  }

 private:
  uintptr_t base_ = 0;
  uintptr_t start_ = UINTPTR_MAX;  // These two are of its segments in memory.
  uintptr_t end_ = 0;
  const Elf64_Dyn* dynamic_ = nullptr;
};

}  // namespace hotwick::agent
