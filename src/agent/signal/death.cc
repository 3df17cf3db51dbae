#include "agent/signal/death.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "agent/signal/events.h"
#include "agent/signal/handler.h"
#include "base/futex.h"
#include "base/text.h"
#include "wire/crash_records.h"

namespace hotwick::agent {

constinit DeathSlot g_death;

namespace {

using wire::Dying;

constexpr int kRollCallMark = kSystemCallTimerMark + 1;
// So that they cannot fill the socket.
constexpr size_t kMaxSpokenBytes = 96 * sizeof(Dying);

uint32_t OwnTid() { return static_cast<uint32_t>(syscall(SYS_gettid)); }

bool IsWatched() { return g_death.state.load() != DeathSlot::kOff && g_death.process == getpid(); }

// The descriptor's number may have become another file's.
[[gnu::noinline]] void Tell(Dying::Stage stage, int signal, std::string_view words = {}) {
  struct stat identity = {};
  if (syscall(SYS_fstat, g_death.socket, &identity) != 0 || !S_ISSOCK(identity.st_mode) ||
      identity.st_ino != g_death.socket_inode) {
    return;
  }
  Dying message{.stage = stage, .tid = OwnTid(), .signal = signal};
  message.words.Set(words);
  syscall(SYS_sendto, g_death.socket, &message, sizeof(message), MSG_DONTWAIT | MSG_NOSIGNAL,
          nullptr, 0);
}

void TellWords(std::string_view text) {
  constexpr size_t kMostPiecesAtOnce = 16;
  for (size_t pieces = 0; !text.empty(); ++pieces, text = base::Tail(text, sizeof(Dying::words))) {
    const size_t spoken = g_death.spoken_bytes.fetch_add(sizeof(Dying)) + sizeof(Dying);
    if (spoken > kMaxSpokenBytes) return;
    if (pieces == kMostPiecesAtOnce || spoken == kMaxSpokenBytes) {
      return Tell(Dying::Stage::kWords, 0, "[cut]\n");
    }
    Tell(Dying::Stage::kWords, 0, text);
  }
}

bool IsSpeaker(uint32_t tid) {
  return std::ranges::any_of(g_death.speakers, [&](const auto& speaker) { return speaker == tid; });
}

void AddSpeaker(uint32_t tid) {
  for (std::atomic<uint32_t>& speaker : g_death.speakers) {
    uint32_t known = 0;
    if (speaker.compare_exchange_strong(known, tid) || known == tid) return;
  }
}

// A signal is blocked while its handler runs.
bool IsBlocked(int signal) {
  uint64_t mask = 0;
  syscall(SYS_rt_sigprocmask, SIG_BLOCK, nullptr, &mask, sizeof(mask));
  return signal != 0 && (mask >> (signal - 1) & 1) != 0;
}

void Fill(const Death& death) {
  g_death.death = death;
  g_death.tid = OwnTid();
  g_death.thread_pointer = unwind::ThreadPointer();
  syscall(SYS_sigaltstack, nullptr, &g_death.alternate_stack);
  Tell(Dying::Stage::kBegun, IsBlocked(death.surrendered) ? death.surrendered : death.signal);
  uint32_t filling = DeathSlot::kFilling;
  if (g_death.state.compare_exchange_strong(filling, DeathSlot::kFilled)) {
    g_handler.lanes.RingBell();
  }
}

// It is also called from the walker's thread and the control thread, which need no special case:
// the wait runs out.
bool HandOver(const Death& death) {
  const uint64_t deadline_ns = base::MonotonicNs() + kDeathPatienceNs;
  for (bool filled = false;;) {
    uint32_t state = g_death.state.load();
    const uint64_t now_ns = base::MonotonicNs();
    if (state == DeathSlot::kOff || state == DeathSlot::kReported) return true;
    if (state == DeathSlot::kArmed) {
      if (filled) return false;
      if (!g_death.state.compare_exchange_strong(state, DeathSlot::kFilling)) continue;
      g_death.since_ns = now_ns;
      filled = true;
      Fill(death);
    } else if (now_ns >= deadline_ns) {
      // The hooks that the runtime passes later do not wait again.
      g_death.state.compare_exchange_strong(state, DeathSlot::kReported);
      return true;
    } else {
      base::FutexWait(g_death.state, state, deadline_ns - now_ns);
    }
  }
}

// These do without the C library, whose sigaction another library may stand in for.
using KernelAction = std::array<uintptr_t, 4>;  // The handler comes first.
constexpr size_t kMaskBytes = 8;

void RestoreDefaultAction(int signal) {
  constexpr KernelAction kDefault{};
  syscall(SYS_rt_sigaction, signal, &kDefault, nullptr, kMaskBytes);
}

bool HasOtherHandler(int signal) {
  KernelAction action{};
  syscall(SYS_rt_sigaction, signal, nullptr, &action, kMaskBytes);
  return action[0] != 0 && action[0] != reinterpret_cast<uintptr_t>(HandleFatalSignal);
}

}  // namespace

bool ReportDeath(const Death& death) {
  if (!IsWatched()) return true;
  const int saved_errno = errno;
  const bool real = HandOver(death);
  errno = saved_errno;
  return real;
}

bool OpensWith(std::string_view text, std::span<const std::string_view> openings) {
  return std::ranges::any_of(openings, [&](std::string_view opening) {
    return text.size() >= opening.size() &&
           std::ranges::mismatch(text, opening).in2 == opening.end();
  });
}

void Overhear(std::string_view text, std::span<const std::string_view> openings) {
  const bool opens = OpensWith(text, openings);
  if ((!opens && g_death.speakers[0] == 0 && g_death.tid == 0) || !IsWatched()) return;
  const int saved_errno = errno;
  const uint32_t tid = OwnTid();
  if (opens) AddSpeaker(tid);
  if (tid == g_death.tid || IsSpeaker(tid)) TellWords(text);
  errno = saved_errno;
}

// The signal is blocked until this returns. It then comes again, with its own details and in the
// interrupted context, so a core dump shows nothing of ours.
void HandleFatalSignal(int signal, siginfo_t* info, void* /*context*/) {
  // A later handler calls the one that it found, where it would not have called the default.
  if (signal == SIGABRT && HasOtherHandler(signal)) return;
  const pid_t process = getpid();
  // The first process of a namespace does not die of a signal's default action.
  if (process == 1 && info != nullptr && info->si_code <= 0 && info->si_pid != process) return;
  ReportDeath({.caller = CallerFrame(), .signal = signal});
  RestoreDefaultAction(signal);
  if (syscall(SYS_rt_tgsigqueueinfo, process, OwnTid(), signal, info) != 0) {
    syscall(SYS_tgkill, process, OwnTid(), signal);
  }
}

bool StandInForDefault(struct sigaction& action) {
  if (action.sa_handler != SIG_DFL) return false;
  action.sa_sigaction = HandleFatalSignal;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  std::memset(&action.sa_mask, 0xff, sizeof(action.sa_mask));
  return true;
}

bool CallRoll(uint32_t tid, int sample_signal) {
  siginfo_t info{};
  info.si_signo = sample_signal;
  info.si_code = SI_QUEUE;
  info.si_value.sival_int = kRollCallMark;
  return syscall(SYS_rt_tgsigqueueinfo, getpid(), tid, sample_signal, &info) == 0;
}

bool AnswerRollCall(const siginfo_t& info, ucontext_t& context) {
  if (info.si_code != SI_QUEUE || info.si_value.sival_int != kRollCallMark) return false;
  if (!g_handler.sampling.load()) return true;
  const int saved_errno = errno;
  TimedEvent event{.kind = wire::EventKind::kThreadAtCrash, .tid = OwnTid()};
  event.numbers[0] = wire::kRunningAtCrash;
  const wire::EventRecord record = RecordOf(event);
  TakeSampleAt(context, AttachmentOf(event, record, SampleUse::kEventAtInterrupt));
  ++g_death.roll_answers;
  base::FutexWakeAll(g_death.roll_answers);
  errno = saved_errno;
  return true;
}

}  // namespace hotwick::agent
