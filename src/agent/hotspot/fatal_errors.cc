#include "agent/hotspot/fatal_errors.h"

#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <utility>

#include "agent/core/death_watch.h"
#include "agent/core/redirected_imports.h"
#include "agent/hotspot/main_exception.h"
#include "agent/signal/death.h"
#include "base/pages.h"

namespace hotwick::hotspot {
namespace {

// -XX:+ExitOnOutOfMemoryError prints this, and exits without a report.
constexpr std::string_view kTerminating = "Terminating due to java.lang.OutOfMemoryError";
constexpr auto kOpenings = std::to_array<std::string_view>(
    {"FATAL ERROR in native method", "Aborting due to java.lang.OutOfMemoryError", kTerminating});

constinit std::atomic<void*> g_sigaction = nullptr;
constinit std::atomic<void*> g_write = nullptr;
// At a launch, the JVM has yet to install its usual handler.
constinit std::atomic<bool> g_has_handler = false;

int Sigaction(int signal, const struct sigaction* action, struct sigaction* previous) {
  if (signal == SIGSEGV && action != nullptr && g_has_handler.load()) {
    agent::ReportDeath({.caller = agent::CallerFrame()});
  }
  return reinterpret_cast<decltype(&Sigaction)>(g_sigaction.load())(signal, action, previous);
}

ssize_t Write(int fd, const void* bytes, size_t size) {
  if (fd == STDOUT_FILENO || fd == STDERR_FILENO) {
    const std::string_view text(static_cast<const char*>(bytes), size);
    agent::Overhear(text, kOpenings);
    if (text.starts_with(kTerminating)) agent::ReportDeath({.caller = agent::CallerFrame()});
  }
  return reinterpret_cast<decltype(&Write)>(g_write.load())(fd, bytes, size);
}

class Hooks final : public agent::DeathHooks {
 public:
  void Install() override {
    const auto imports = std::to_array<agent::RedirectedImports::Import>(
        {{"sigaction", reinterpret_cast<void*>(Sigaction), &g_sigaction},
         {"write", reinterpret_cast<void*>(Write), &g_write}});
    installed_ = new Installed{{}, agent::RedirectedImports(jvm_code, imports)};
    WatchMainsEnd(*jvm);
  }
  void Remove() override {
    StopWatchingMainsEnd(*jvm);
    delete std::exchange(installed_, nullptr);
  }

  const Jvm* jvm = nullptr;
  const void* jvm_code = nullptr;

 private:
  struct Installed : base::PageAllocated {
    agent::RedirectedImports imports;
  };

  Installed* installed_ = nullptr;
};

constinit Hooks g_hooks;

}  // namespace

void ListenForFatalErrors(const Jvm& jvm) {
  g_hooks.jvm = &jvm;
  g_hooks.jvm_code = reinterpret_cast<const void*>(jvm.jvmti->functions->GetPhase);
  agent::SetDeathHooks(g_hooks);
}

void OnJvmHasHandlers() { g_has_handler.store(true); }

}  // namespace hotwick::hotspot
