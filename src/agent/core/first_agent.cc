// The loader is not asked, since musl's finds a library only by a file that still exists.

#include "agent/core/first_agent.h"

#include <link.h>

#include <cstdint>
#include <span>

#include "agent/core/loaded_library.h"

namespace hotwick::agent {
namespace {

constexpr std::string_view kSoname = "libhotwick.so";

// The loader lists its files in the order of their loading.
int MatchAgent(dl_phdr_info* file, size_t /*size*/, void* first) {
  const LoadedLibrary library(*file);
  const uintptr_t soname = library.Value(DT_SONAME);
  if (soname == 0 || library.Table<char>(DT_STRTAB) + soname != kSoname) return 0;
  *static_cast<LoadedLibrary*>(first) = library;
  return 1;
}

// Each bucket of a GNU hash table starts a run of exports, whose last has an odd hash.
void* FindExport(const LoadedLibrary& library, std::string_view name) {
  struct Header {
    uint32_t buckets, first_symbol, filter_words, filter_shift;
  };
  if (library.Value(DT_GNU_HASH) == 0) return nullptr;
  const auto* header = library.Table<Header>(DT_GNU_HASH);
  const auto* filter = reinterpret_cast<const uintptr_t*>(header + 1);
  const std::span buckets(reinterpret_cast<const uint32_t*>(filter + header->filter_words),
                          header->buckets);
  const uint32_t* hashes = buckets.data() + buckets.size();
  for (uint32_t index : buckets) {
    for (bool last = index == 0; !last; ++index) {
      const Elf64_Sym& symbol = library.Table<Elf64_Sym>(DT_SYMTAB)[index];
      if (library.Table<char>(DT_STRTAB) + symbol.st_name == name) {
        return reinterpret_cast<void*>(library.base() + symbol.st_value);
      }
      last = (hashes[index - header->first_symbol] & 1) != 0;
    }
  }
  return nullptr;
}

}  // namespace

void* ExportOfFirstAgent(std::string_view name) {
  LoadedLibrary first;
  dl_iterate_phdr(MatchAgent, &first);
  const auto own = LoadedLibrary::Around(reinterpret_cast<const void*>(MatchAgent));
  return first.base() == own.base() ? nullptr : FindExport(first, name);
}

}  // namespace hotwick::agent
