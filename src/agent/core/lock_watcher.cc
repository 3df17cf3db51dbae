#include "agent/core/lock_watcher.h"

#include <sched.h>

#include <algorithm>
#include <utility>

#include "agent/core/blocked_threads.h"
#include "agent/core/shortfalls.h"
#include "agent/signal/rates.h"
#include "base/clock.h"
#include "base/hash.h"
#include "base/text.h"

namespace hotwick::agent {
namespace {

using Slot = LockWaits::Slot;

// A look costs a wake-up, which a short interval for the CPU should not multiply.
constexpr uint64_t kShortestPeriodNs = base::kNsPerMs;
// A waiter may be spinning, or have woken to look at its lock.
constexpr int kWaiterTries = 4;

void Close() {
  g_locks.accepting.store(false);
  g_locks.owns.store(nullptr);
}

}  // namespace

LockWatcher::~LockWatcher() {
  Close();
  g_locks.waits.Trim();
}

void LockWatcher::Open(OwnsLockHook owns) {
  LockWaits& waits = g_locks.waits;
  waits.ForEach(
      [&](Slot slot) { Hand(waits.TakeAt(slot) ? waits.Unpin(slot) : waits.Sweep(slot)); });
  g_locks.sampler.Reset();
  g_locks.overflows.store(0);
  g_locks.interval_ns.store(context_.interval_ns);
  g_locks.memory.store(memory_.route());
  g_locks.owns.store(owns);
  g_locks.accepting.store(true);
  last_look_ns_ = base::MonotonicNs();
}

uint64_t LockWatcher::Poll() {
  const uint64_t now_ns = base::MonotonicNs();
  const uint64_t since_ns = now_ns - std::exchange(last_look_ns_, now_ns);
  LockWaits& waits = g_locks.waits;
  waits.ForEachLock(now_ns, [&](Slot slot, uint32_t waiters) {
    const LockWait& wait = waits.At(slot);
    TimedEvent event = HolderEvent(wait, waiters, since_ns);
    event.tid = OwnerOf(wait);
    if (event.tid != 0) PostHolder(wait, event);
    waits.UnpinAndLeave(slot);
  });
  waits.ForEach([&](Slot slot) { Hand(waits.Sweep(slot)); });
  // A flight recorder's saves, and a killed process, never get the count that Finish gives.
  if (g_locks.overflows.load() != 0) ReportShortfall(Shortfall::kLockWaits);
  // Jitter, so as not to keep step with the program.
  const uint64_t period_ns =
      SlowdownOf(Rate::kLocks) * std::max(context_.interval_ns, kShortestPeriodNs);
  return period_ns / 2 + base::Hash(now_ns) % period_ns;
}

void LockWatcher::Finish() {
  Close();
  LockWaits& waits = g_locks.waits;
  waits.ForEach([&](Slot slot) {
    if (!waits.TakeAt(slot)) return Hand(waits.Sweep(slot));
    PostUnfinished(waits.At(slot));
    Hand(waits.Unpin(slot));
  });
  if (const uint64_t overflows = g_locks.overflows.load(); overflows != 0) {
    base::Text<160> note;
    note.AppendNumber(overflows).Append(
        " waits for locks are missing, because too many threads were waiting at once.");
    context_.Note(note.view());
  }
}

void LockWatcher::PostUnfinished(const LockWait& wait) {
  const uint64_t duration_ns = base::MonotonicNs() - wait.began_ns;
  TimedEvent event = WaitEvent(wait, duration_ns, duration_ns);
  const auto [waiter, owner] = PartiesOf(wait);
  event.tid = waiter;
  // A waiter that has just got its lock must not look like a deadlock of one.
  const bool known = owner != 0 && owner != waiter;
  event.numbers = {wait.lock, known ? owner : wire::kNotKnown, 1};
  PostWaiter(wait, event);
}

void LockWatcher::PostHolder(const LockWait& wait, const TimedEvent& event) {
  if (event.tid == wire::kVirtualThreads || event.tid == wait.tid) return;
  // Only its owner releases a lock, and that has not run if its clock is the same after the copy.
  const auto cpu_ns = CpuNsOf(event.tid);
  const KernelWait blocked = KernelWaitOf(event.tid);
  if (!cpu_ns || blocked.kind != KernelWait::Kind::kBlocked || OwnerOf(wait) != event.tid) return;
  const wire::EventRecord record = RecordOf(event);
  CopyBlocked(memory_.route(), event.tid, *cpu_ns, blocked,
              AttachmentOf(event, record, SampleUse::kEventInCallback));
}

void LockWatcher::PostWaiter(const LockWait& /*wait*/, const TimedEvent& event) {
  for (int tries = 0; tries < kWaiterTries && event.tid != wire::kVirtualThreads; ++tries) {
    if (PostBlocked(event)) return;
    sched_yield();
  }
  Post(event);
}

}  // namespace hotwick::agent
