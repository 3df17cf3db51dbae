#include "agent/coreclr/abort_guard.h"

#include <atomic>
#include <csignal>

#include "agent/core/redirected_imports.h"
#include "agent/coreclr/notifications.h"
#include "agent/signal/death.h"

namespace hotwick::agent::coreclr {
namespace {

using Sigaction = int (*)(int, const struct sigaction*, struct sigaction*);

constinit std::atomic<int> g_kept_signal = 0;
constinit std::atomic<void*> g_next = nullptr;

int GuardedSigaction(int signal, const struct sigaction* action, struct sigaction* previous) {
  // Before the first of these is given up, or a fault that another thread handles would be fatal.
  struct sigaction stand_in;
  if (action != nullptr && IsFatal(signal) &&
      !ReportDeath({.caller = CallerFrame(), .surrendered = signal})) {
    // The runtime lives through one signal that was sent, and dies of the next.
    stand_in = *action;
    if (StandInForDefault(stand_in)) action = &stand_in;
  }
  if (signal == SIGABRT && action != nullptr) {
    g_notifications.aborts.Call([](AbortListener& listener) { listener.OnAbort(); });
  }
  const bool skip = signal == g_kept_signal && action != nullptr && action->sa_handler == SIG_DFL;
  return reinterpret_cast<Sigaction>(g_next.load())(signal, skip ? nullptr : action, previous);
}

}  // namespace

void KeepSignalThroughAbort(int signal, const void* runtime_code) {
  if (g_kept_signal.exchange(signal) != 0) return;
  const RedirectedImports::Import guard{"sigaction", reinterpret_cast<void*>(GuardedSigaction),
                                        &g_next};
  RedirectedImports(runtime_code, {&guard, 1}).Keep();
}

}  // namespace hotwick::agent::coreclr
