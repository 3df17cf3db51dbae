#include "agent/core/death_watch.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <ctime>

#include "agent/signal/death.h"
#include "base/futex.h"

namespace hotwick::agent {
namespace {

constinit std::atomic<DeathHooks*> g_hooks = nullptr;

// A program that handles or ignores SIGABRT has its own plans for it.
void CatchAbort() {
  struct sigaction action = {};
  if (sigaction(SIGABRT, nullptr, &action) != 0 || !StandInForDefault(action)) return;
  sigaction(SIGABRT, &action, nullptr);
}

void Release(int signal) {
  struct sigaction action = {};
  if (sigaction(signal, nullptr, &action) != 0 || action.sa_sigaction != HandleFatalSignal) return;
  action = {};
  action.sa_handler = SIG_DFL;
  sigaction(signal, &action, nullptr);
}

}  // namespace

void SetDeathHooks(DeathHooks& hooks) { g_hooks.store(&hooks); }

DeathWatch::DeathWatch(const Channel& channel, bool wanted) : wanted_(wanted) {
  if (!wanted_) return;
  struct stat identity = {};
  g_death.socket = channel.socket().Checked();
  g_death.socket_inode = fstat(g_death.socket, &identity) == 0 ? identity.st_ino : 0;
  g_death.process = getpid();
  g_death.tid = 0;
  g_death.spoken_bytes = 0;
  for (std::atomic<uint32_t>& speaker : g_death.speakers) speaker = 0;
  g_death.state.store(DeathSlot::kArmed);
  CatchAbort();
  if (DeathHooks* hooks = g_hooks.load()) hooks->Install();
}

DeathWatch::~DeathWatch() {
  if (!wanted_) return;
  g_death.state.store(DeathSlot::kOff);
  base::FutexWakeAll(g_death.state);
  if (DeathHooks* hooks = g_hooks.load()) hooks->Remove();
  for (int signal = 1; signal < NSIG; ++signal) {
    if (IsFatal(signal)) Release(signal);
  }
}

bool YieldToCrash() {
  const auto is_held = [](uint32_t state) {
    return state == DeathSlot::kFilling || state == DeathSlot::kFilled;
  };
  const uint64_t start_ns = base::MonotonicNs();
  uint32_t state = g_death.state.load();
  const bool held = is_held(state);
  for (; is_held(state) && base::MonotonicNs() < start_ns + kDeathPatienceNs;
       state = g_death.state.load()) {
    base::FutexWait(g_death.state, state, kDeathPatienceNs / 10);
  }
  if (state != DeathSlot::kReported || g_death.death.exception != nullptr) return false;
  if (held) {
    constexpr uint64_t kMarginNs = 100 * base::kNsPerMs;
    timespec lead =
        base::ToTimespec(start_ns - std::min(start_ns, g_death.since_ns.load()) + kMarginNs);
    while (nanosleep(&lead, &lead) != 0 && errno == EINTR) continue;
  }
  return true;
}

}  // namespace hotwick::agent
