#include "agent/core/sample_signal.h"

#include <array>
#include <csignal>
#include <initializer_list>

#include "agent/signal/handler.h"
#include "agent/signal/stack_extent.h"

namespace hotwick::agent {
namespace {

// SIGURG is ignored by default, so it cannot kill even after an exec or a reset of handlers.
// SIGPROF is left to the JDK's own CPU sampler and to other profilers.
constexpr std::array kFreeCandidates = {SIGURG, SIGVTALRM, SIGSTKFLT};

int g_claimed = 0;

bool HasHandler(const struct sigaction& action) {
  return action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
}

bool Install(int signal, bool shared) {
  struct sigaction action = {};
  if (sigaction(signal, nullptr, &action) != 0) return false;
  if (HasHandler(action) && !shared) return false;
  g_handler.previous = action;
  // A handler that we stand in for keeps the stack and the mask that it asked for.
  if (!HasHandler(action)) {
    action = {};
    action.sa_flags = SA_ONSTACK;
    // Another handler on top of ours may not fit an alternate stack, or may jump out of it and
    // leave a lane claimed. A fault that is blocked would kill.
    sigfillset(&action.sa_mask);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS}) {
      sigdelset(&action.sa_mask, fault);
    }
  }
  // With the first, the second sample would kill. With the other, queued ones would pile up frames.
  action.sa_flags &= ~static_cast<int>(SA_RESETHAND | SA_NODEFER);
  action.sa_flags |= SA_SIGINFO | SA_RESTART;
  action.sa_sigaction = HandleSampleSignal;
  return sigaction(signal, &action, nullptr) == 0;
}

// When the user's queue of real-time signals is full, perf sends SIGIO, which kills by default. A
// handler, unlike SIG_IGN, is not inherited by the programs that this one starts.
void SurviveAFullQueue() {
  struct sigaction action = {};
  if (sigaction(SIGIO, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) return;
  action.sa_handler = [](int) {};
  action.sa_flags = SA_RESTART;
  sigaction(SIGIO, &action, nullptr);
}

}  // namespace

int ClaimSampleSignal(int shared_signal) {
  if (g_claimed != 0 && OwnsSignal(g_claimed)) return g_claimed;
  LearnMainStack();
  if (shared_signal != 0) {
    // Whoever replaced us may pass signals on to us, and passing them back would never end.
    if (g_claimed != 0 || !Install(shared_signal, true)) return 0;
    SurviveAFullQueue();
    return g_claimed = shared_signal;
  }
  for (const int signal : kFreeCandidates) {
    if (Install(signal, false)) return g_claimed = signal;
  }
  return 0;
}

bool OwnsSignal(int signal) {
  struct sigaction action = {};
  return sigaction(signal, nullptr, &action) == 0 && action.sa_sigaction == HandleSampleSignal;
}

}  // namespace hotwick::agent
