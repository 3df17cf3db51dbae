#include "agent/coreclr/last_words.h"

#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <utility>

#include "agent/core/death_watch.h"
#include "agent/core/redirected_imports.h"
#include "agent/signal/death.h"
#include "base/pages.h"

namespace hotwick::agent::coreclr {
namespace {

constexpr auto kOpenings =
    std::to_array<std::string_view>({"Unhandled exception", "Process terminated", "Stack overflow",
                                     "Fatal error", "Out of memory"});

constinit std::atomic<void*> g_write = nullptr;
constinit std::atomic<void*> g_fputs = nullptr;
constinit std::atomic<void*> g_fwrite = nullptr;
// Before .NET 10, the runtime has its own copy of standard error.
constinit std::atomic<int> g_error_fd = STDERR_FILENO;

// What goes elsewhere must not be read: the runtime tests an address by writing one byte from it
// to a pipe.
ssize_t Write(int fd, const void* bytes, size_t size) {
  const std::string_view text(static_cast<const char*>(bytes), size);
  if (OpensWith(text, kOpenings)) g_error_fd.store(fd);
  if (fd == STDERR_FILENO || fd == g_error_fd.load()) Overhear(text, kOpenings);
  return reinterpret_cast<decltype(&Write)>(g_write.load())(fd, bytes, size);
}

int Fputs(const char* text, FILE* file) {
  if (file == stderr) Overhear(text, kOpenings);
  return reinterpret_cast<decltype(&Fputs)>(g_fputs.load())(text, file);
}

size_t Fwrite(const void* items, size_t size, size_t count, FILE* file) {
  if (file == stderr) Overhear({static_cast<const char*>(items), size * count}, kOpenings);
  return reinterpret_cast<decltype(&Fwrite)>(g_fwrite.load())(items, size, count, file);
}

class Hooks final : public DeathHooks {
 public:
  void Install() override {
    const auto imports = std::to_array<RedirectedImports::Import>(
        {{"write", reinterpret_cast<void*>(Write), &g_write},
         {"fputs", reinterpret_cast<void*>(Fputs), &g_fputs},
         {"fwrite", reinterpret_cast<void*>(Fwrite), &g_fwrite}});
    installed_ = new Installed{{}, RedirectedImports(runtime_code, imports)};
  }
  void Remove() override { delete std::exchange(installed_, nullptr); }

  const void* runtime_code = nullptr;

 private:
  struct Installed : base::PageAllocated {
    RedirectedImports imports;
  };

  Installed* installed_ = nullptr;
};

constinit Hooks g_hooks;

}  // namespace

void ListenForLastWords(const void* runtime_code) {
  g_hooks.runtime_code = runtime_code;
  SetDeathHooks(g_hooks);
}

}  // namespace hotwick::agent::coreclr
