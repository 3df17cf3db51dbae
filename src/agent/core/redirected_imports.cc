#include "agent/core/redirected_imports.h"

#include <dlfcn.h>
#include <link.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>

#include "agent/core/loaded_library.h"
#include "base/mutex.h"
#include "base/text.h"

namespace hotwick::agent {
namespace {

// The kernel adds 0 to the word, atomically, or fails.
bool IsWritable(void* address) {
  return syscall(SYS_futex, address, FUTEX_WAKE_OP_PRIVATE, 0, 0, address,
                 FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0)) >= 0;
}

// Without it, one thread could protect a page again while another is about to write to it.
constinit base::Mutex g_protection;

// The page stays as it was: the loader, or another tool, may count on writing to it.
bool Replace(void** address, void* expected, void* wanted) {
  const base::Mutex::Lock lock(g_protection);
  const auto page_bytes = static_cast<uintptr_t>(sysconf(_SC_PAGESIZE));
  auto* page = reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(address) & ~(page_bytes - 1));
  const bool writable = IsWritable(address);
  if (!writable && mprotect(page, page_bytes, PROT_READ | PROT_WRITE) != 0) return false;
  const bool replaced = std::atomic_ref(*address).compare_exchange_strong(expected, wanted);
  if (!writable) mprotect(page, page_bytes, PROT_READ);
  return replaced;
}

// Until its first use, the slot of a library that binds lazily leads to the loader, which would
// write over our replacement.
void* BoundValue(void* const* address, void* value, std::string_view name) {
  Dl_info slot{};
  Dl_info target{};
  if (dladdr(address, &slot) == 0 || dladdr(value, &target) == 0 ||
      slot.dli_fbase != target.dli_fbase) {
    return value;
  }
  void* bound = dlsym(RTLD_DEFAULT, base::Text<128>().Append(name).c_str());
  return bound != nullptr ? bound : value;
}

// Slots where another tool's function lay over ours when that was to go. The tool may still call
// ours, or put it back later, so ours must never be made to call what is found there.
constinit std::array<std::atomic<void**>, 32> g_overlaid{};

void NoteOverlaid(void** address) {
  for (std::atomic<void**>& entry : g_overlaid) {
    void** known = nullptr;
    if (entry.compare_exchange_strong(known, address) || known == address) return;
  }
}

bool WasOverlaid(void** address) {
  // Once the table is full, any slot may have been.
  return g_overlaid.back() != nullptr ||
         std::ranges::any_of(g_overlaid, [&](const auto& entry) { return entry == address; });
}

}  // namespace

RedirectedImports::RedirectedImports(const void* code, std::span<const Import> imports) {
  const auto library = LoadedLibrary::Around(code);
  if (library.empty()) return;
  const auto* symbols = library.Table<Elf64_Sym>(DT_SYMTAB);
  const auto* names = library.Table<char>(DT_STRTAB);
  const auto redirect_table = [&](Elf64_Sxword table, Elf64_Sxword bytes) {
    for (const Elf64_Rela& entry :
         std::span(library.Table<Elf64_Rela>(table), library.Value(bytes) / sizeof(Elf64_Rela))) {
      const Elf64_Sym& symbol = symbols[ELF64_R_SYM(entry.r_info)];
      if (symbol.st_name == 0 || symbol.st_shndx != SHN_UNDEF) continue;
      for (const Import& import : imports) {
        if (import.name != names + symbol.st_name) continue;
        Redirect(reinterpret_cast<void**>(library.base() + entry.r_offset), import);
      }
    }
  };
  redirect_table(DT_JMPREL, DT_PLTRELSZ);
  redirect_table(DT_RELA, DT_RELASZ);
}

RedirectedImports::~RedirectedImports() {
  for (const Slot& slot : slots_) {
    if (!Replace(slot.address, slot.replacement, slot.original)) NoteOverlaid(slot.address);
  }
}

void RedirectedImports::Redirect(void** address, const Import& import) {
  void* const found = std::atomic_ref(*address).load();
  Slot slot{address, found, import.replacement};
  if (import.original != nullptr && found == import.replacement) {
    slot.original = import.original->load();
  } else if (import.original != nullptr) {
    void* const bound = BoundValue(address, found, import.name);
    if (bound != import.original->load() && WasOverlaid(address)) {
      failed_ = true;
      return;
    }
    import.original->store(bound);
  }
  if (!slots_.Push(slot) || !Replace(address, found, slot.replacement)) failed_ = true;
}

}  // namespace hotwick::agent
