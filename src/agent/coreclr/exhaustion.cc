#include "agent/coreclr/exhaustion.h"

#include <link.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <span>
#include <string_view>

#include "agent/core/out_of_memory.h"

namespace hotwick::agent::coreclr {
namespace {

// std::type_info, as the Itanium C++ ABI lays it out.
struct TypeInfo {
  const void* methods;
  const char* mangled_name;
};

using Throw = void (*)(void* thrown, const TypeInfo* type, void* destructor);
constinit std::atomic<void*> g_throw = nullptr;
// Of the runtime's library.
constinit std::atomic<uintptr_t> g_start = 0;
constinit std::atomic<uintptr_t> g_end = 0;

int NoteExtent(dl_phdr_info* file, size_t /*size*/, void* code) {
  uintptr_t start = UINTPTR_MAX;
  uintptr_t end = 0;
  for (const Elf64_Phdr& segment : std::span(file->dlpi_phdr, file->dlpi_phnum)) {
    if (segment.p_type != PT_LOAD) continue;
    start = std::min(start, file->dlpi_addr + segment.p_vaddr);
    end = std::max(end, file->dlpi_addr + segment.p_vaddr + segment.p_memsz);
  }
  const auto address = reinterpret_cast<uintptr_t>(code);
  if (address < start || address >= end) return 0;
  g_start.store(start);
  g_end.store(end);
  return 1;
}

// The runtime throws an `Exception*`. All are on the heap but the one that says it is full.
bool IsOutOfMemory(const void* thrown, const TypeInfo& type) {
  if (std::string_view{type.mangled_name} != "P9Exception") return false;
  const uintptr_t object = *static_cast<const uintptr_t*>(thrown);
  return object >= g_start.load() && object < g_end.load();
}

void WatchedThrow(void* thrown, const TypeInfo* type, void* destructor) {
  if (IsOutOfMemory(thrown, *type)) ReportOutOfMemory("heap", "");
  reinterpret_cast<Throw>(g_throw.load())(thrown, type, destructor);
}

}  // namespace

ExhaustionImports::ExhaustionImports(const void* runtime_code)
    : redirected_(runtime_code,
                  std::array{RedirectedImports::Import{
                      "__cxa_throw", reinterpret_cast<void*>(WatchedThrow), &g_throw}}) {
  dl_iterate_phdr(NoteExtent, const_cast<void*>(runtime_code));
}

}  // namespace hotwick::agent::coreclr
