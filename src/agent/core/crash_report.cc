#include "agent/core/crash_report.h"

#include <algorithm>
#include <atomic>

#include "agent/core/await_count.h"
#include "agent/core/blocked_threads.h"
#include "agent/core/dying_thread.h"
#include "agent/core/event_session.h"
#include "agent/core/modules.h"
#include "agent/signal/death.h"
#include "base/futex.h"
#include "base/text.h"
#include "wire/crash_records.h"

namespace hotwick::agent {
namespace {

using wire::Dying;

// Each is a moment within the dying thread's patience.
constexpr uint64_t kStacksUntilNs = kDeathPatienceNs / 2;
constexpr uint64_t kAnswerUntilNs = kDeathPatienceNs * 9 / 10;
// A thread that blocks the signal never answers, nor does a watcher that waits for the runtime.
constexpr uint64_t kSilenceNs = 250 * base::kNsPerMs;

constinit std::atomic<uint32_t> g_answers = 0;

void LeaveFilled(DeathSlot::State next) {
  uint32_t filled = DeathSlot::kFilled;
  g_death.state.compare_exchange_strong(filled, next);
  base::FutexWakeAll(g_death.state);
}

}  // namespace

bool CrashReport::IsWanted() { return g_death.state.load() == DeathSlot::kFilled; }

void CrashReport::OnRecorderAnswer() {
  ++g_answers;
  base::FutexWakeAll(g_answers);
}

bool CrashReport::WriteDyingThread() {
  const base::Mutex::Lock lock(setup_.output.mutex());
  walker_.BeginBatch();
  g_answers = 0;
  g_death.roll_answers = 0;
  if (DyingThread(setup_.output, memory_, walker_).Write()) return true;
  setup_.channel.Send(Dying{.stage = Dying::Stage::kFalseAlarm, .tid = g_death.tid.exchange(0)});
  LeaveFilled(DeathSlot::kArmed);
  return false;
}

void CrashReport::WriteLibraries() {
  Modules modules;
  modules.Refresh();
  const base::Mutex::Lock lock(setup_.output.mutex());
  for (const Modules::Module& module : modules.all()) {
    Modules::PathBuffer buffer;
    const std::string_view build_id = modules.BuildIdOf(module);
    const wire::CrashLibrary library{module.start, module.end, build_id.size()};
    base::Text<sizeof(library) + Modules::kMaxBuildIdBytes> head;
    head.Append(wire::BytesOf(library)).Append(build_id);
    if (!setup_.output.Write(wire::CrashRecord{wire::CrashRecord::Part::kLibrary}, head.view(),
                             modules.RealPathOf(module, buffer))) {
      return;
    }
  }
}

bool CrashReport::TakeSomeThreads() {
  constexpr size_t kThreadsPerDrain = 64;
  const auto some = unseen_.first(std::min(unseen_.size(), kThreadsPerDrain));
  unseen_ = unseen_.subspan(some.size());
  for (const uint32_t tid : some) {
    if (tid != g_death.tid && !IsAgentThread(tid)) TakeThread(tid);
  }
  return !unseen_.empty();
}

// Each thread is listed without a stack, and the recorder replaces that if one comes.
void CrashReport::TakeThread(uint32_t tid) {
  const auto cpu_ns = CpuNsOf(tid);
  if (!cpu_ns) return;
  const KernelWait wait = KernelWaitOf(tid, tasks_.folder());
  TimedEvent event{.kind = wire::EventKind::kThreadAtCrash, .tid = tid};
  if (wait.kind == KernelWait::Kind::kRunning) event.numbers[0] = wire::kRunningAtCrash;
  if (wait.kind == KernelWait::Kind::kBlocked) {
    event.numbers[0] = static_cast<uint32_t>(wait.system_call);
  }
  {
    const base::Mutex::Lock lock(setup_.output.mutex());
    WriteEvent(setup_.output, event);
  }
  if (base::MonotonicNs() > g_death.since_ns + kStacksUntilNs) return;
  const wire::EventRecord record = RecordOf(event);
  if (wait.kind == KernelWait::Kind::kBlocked &&
      CopyBlocked(memory_.route(), tid, *cpu_ns, wait,
                  AttachmentOf(event, record, SampleUse::kEventAtInterrupt))) {
    return;
  }
  // A signal could end the wait of a thread that cannot be seen.
  if (wait.kind != KernelWait::Kind::kUnreadable && CallRoll(tid, setup_.signal)) ++called_;
}

void CrashReport::AwaitRunningThreads() const {
  AwaitCount(g_death.roll_answers, called_,
             std::min(base::MonotonicNs() + kSilenceNs, g_death.since_ns + kStacksUntilNs));
}

void CrashReport::AwaitLastEvents() { PollWatchers(base::MonotonicNs() + kSilenceNs); }

void CrashReport::AwaitRecorder() const {
  // After an uncaught exception the session ends as at any exit.
  if (g_death.death.exception != nullptr) return;
  setup_.channel.Send(Dying{.stage = Dying::Stage::kWritten, .tid = g_death.tid});
  AwaitCount(g_answers, 1, g_death.since_ns + kAnswerUntilNs);
}

void CrashReport::Pause() { g_handler.lanes.WaitForBell(base::kNsPerMs); }

void CrashReport::LetDie() { LeaveFilled(DeathSlot::kReported); }

}  // namespace hotwick::agent
