#include "agent/core/loaded_library.h"

#include <algorithm>
#include <span>

namespace hotwick::agent {

LoadedLibrary::LoadedLibrary(const dl_phdr_info& file) : base_(file.dlpi_addr) {
  for (const Elf64_Phdr& segment : std::span(file.dlpi_phdr, file.dlpi_phnum)) {
    const uintptr_t start = base_ + segment.p_vaddr;
    if (segment.p_type == PT_DYNAMIC) dynamic_ = reinterpret_cast<const Elf64_Dyn*>(start);
    if (segment.p_type != PT_LOAD) continue;
    start_ = std::min(start_, start);
    end_ = std::max(end_, start + segment.p_memsz);
  }
}

LoadedLibrary LoadedLibrary::Around(const void* code) {
  struct Search {
    uintptr_t code;
    LoadedLibrary found;
  };
  const auto match = [](dl_phdr_info* file, size_t /*size*/, void* argument) {
    Search& search = *static_cast<Search*>(argument);
    for (const Elf64_Phdr& segment : std::span(file->dlpi_phdr, file->dlpi_phnum)) {
      const uintptr_t start = file->dlpi_addr + segment.p_vaddr;
      if (segment.p_type != PT_LOAD || search.code - start >= segment.p_memsz) continue;
      search.found = LoadedLibrary(*file);
      return 1;
    }
    return 0;
  };
  Search search{reinterpret_cast<uintptr_t>(code)};
  dl_iterate_phdr(match, &search);
  return search.found;
}

uintptr_t LoadedLibrary::Value(Elf64_Sxword tag) const {
  for (const Elf64_Dyn* entry = dynamic_; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == tag) return entry->d_un.d_val;
  }
  return 0;
}

}  // namespace hotwick::agent
