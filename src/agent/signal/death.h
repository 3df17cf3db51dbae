#pragma once

// The dying thread's side of a crash report: it fills one slot, rings for the walker, and sleeps.
// It may be on a small alternate stack, and hold any lock. All of this does nothing between
// sessions and in a forked child, and keeps errno.

#include <sys/types.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdint>
#include <span>
#include <string_view>

#include "base/clock.h"
#include "unwind/registers.h"

namespace hotwick::agent {

struct UncaughtException;

// How long a dying thread is held at most.
inline constexpr uint64_t kDeathPatienceNs = 2 * base::kNsPerSecond;

constexpr bool IsFatal(int signal) {
  return signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE ||
         signal == SIGABRT || signal == SIGTRAP;
}

struct Death {
  unwind::FrameContext caller;  // Of our hook.
  int signal = 0;               // The one that is being handled, if that is known.
  // The runtime is giving up its handler of this signal. If that was sent, and is no fault that
  // will come again, the process lives on.
  int surrendered = 0;
  // Stands in for the thread's stack. The runtime then ends in its usual way.
  const UncaughtException* exception = nullptr;
};

struct DeathSlot {
  enum State : uint32_t { kOff, kArmed, kFilling, kFilled, kReported };

  std::atomic<uint32_t> state = kOff;
  // Written before kArmed.
  pid_t process = 0;
  int socket = -1;
  ino_t socket_inode = 0;
  // Written before kFilled.
  Death death;
  std::atomic<uint32_t> tid = 0;
  uintptr_t thread_pointer = 0;
  stack_t alternate_stack{};
  std::atomic<uint64_t> since_ns = 0;  // Monotonic.

  std::array<std::atomic<uint32_t>, 8> speakers{};  // Threads that have begun their last words.
  std::atomic<size_t> spoken_bytes = 0;
  std::atomic<uint32_t> roll_answers = 0;
};

extern constinit DeathSlot g_death;

inline bool IsDying() { return g_death.tid.load() != 0; }

// The frame that has called the function which this is inlined in.
[[gnu::always_inline]] inline unwind::FrameContext CallerFrame() {
  const auto* link = static_cast<const uintptr_t*>(__builtin_frame_address(0));
  return {unwind::ProgramCounter::AfterCall(unwind::WithoutSignature(link[1])),
          reinterpret_cast<uintptr_t>(__builtin_dwarf_cfa()), link[0]};
}

// Returns once the first death in the process has been reported, or patience has run out. False
// after a false alarm.
bool ReportDeath(const Death& death);

// Reads none of a text that is shorter than each of `openings`.
bool OpensWith(std::string_view text, std::span<const std::string_view> openings);

// For all that the runtime prints. A thread's output goes to the recorder from the moment that it
// is dying, or prints something that begins with one of `openings`.
void Overhear(std::string_view text, std::span<const std::string_view> openings);

// Stands in for the default action of a fatal signal, and ends in it.
void HandleFatalSignal(int signal, siginfo_t* info, void* context);
// Has that handler take the place of `action`, if that is the default.
bool StandInForDefault(struct sigaction& action);

// Has a running thread leave its stack in a lane, as a kThreadAtCrash event.
bool CallRoll(uint32_t tid, int sample_signal);
// For the handler of the sample signal. False if that has come for another reason.
bool AnswerRollCall(const siginfo_t& info, ucontext_t& context);

}  // namespace hotwick::agent
