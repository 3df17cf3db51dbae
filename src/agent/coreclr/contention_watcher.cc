#include "agent/coreclr/contention_watcher.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "agent/core/blocked_threads.h"
#include "agent/core/held_stacks.h"
#include "agent/core/task_files.h"
#include "agent/core/task_list.h"
#include "agent/coreclr/event_fields.h"
#include "agent/coreclr/heap_walk_layout.h"
#include "agent/coreclr/id_text.h"
#include "base/clock.h"
#include "base/known_runtimes.h"

namespace hotwick::agent::coreclr {
namespace {

using Kind = WaitPlace::Kind;
using Slot = LockWaits::Slot;

constexpr uint64_t kContentionKeyword = 0x4000;
constexpr uint32_t kContentionStart = 81;
constexpr uint32_t kContentionStop = 91;

// A Lock's id is a handle, which is a small number, and a monitor's is an address.
constexpr uint64_t kHandlesEnd = uint64_t{1} << 27;
constexpr uint64_t kWaitsPerReview = 16;
// A waiter for a Lock can be stopped between its event and making its record, but not this long.
constexpr uint64_t kLongestStopNs = 30 * base::kNsPerSecond;

}  // namespace

std::string_view ContentionWatcher::Start() {
  if (runtime_major_ > base::kNewestDotnet) {
    return "its .NET is newer than hotwick knows, so there is no -e locks; -e wall shows where "
           "threads wait";
  }
  Open(OwnsLock);
  reviewed_ns_ = base::MonotonicNs();
  if (session_.Start(kContentionKeyword, EventSession::Level::kInformational, *this)) return {};
  return "its runtime would not start an EventPipe session; end other traces of it and try again";
}

void ContentionWatcher::OnEvent(const Event& event) {
  if (event.id != kContentionStart && event.id != kContentionStop) return;
  const int saved_errno = errno;
  const auto tid = static_cast<uint32_t>(syscall(SYS_gettid));
  if (event.id == kContentionStart) {
    OnStart(tid, reinterpret_cast<uintptr_t>(__builtin_frame_address(0)), event.payload);
  } else {
    EndWait(tid);
  }
  errno = saved_errno;
}

void ContentionWatcher::OnStart(uint32_t tid, uintptr_t stack, std::string_view payload) {
  EventFields fields(payload);
  const bool native = fields.Read<uint8_t>() != 0;
  fields.Read<uint16_t>();  // The runtime's instance.
  const auto lock = fields.Read<uintptr_t>();
  const auto object = fields.Read<uintptr_t>();
  const auto owner = static_cast<uint32_t>(fields.Read<uint64_t>());
  if (native || !fields.whole()) return;

  ClearWaits(tid);
  const bool monitor = lock >= kHandlesEnd;
  // No collection can move a monitor's object during its event.
  const IdText type(Witness(monitor ? records_.TypeOf(object, lock).value_or(0) : 0));
  BeginWait({.waiter = tid,
             .lock = lock,
             .tid = tid,
             .holder = owner,
             .words = WaitPlace{monitor ? Kind::kMonitor : Kind::kLock, stack, false}.words(),
             .type = monitor ? type.text() : kLockClass});
}

LockType ContentionWatcher::Witness(ClassId type) {
  if (type == 0) return {};
  const auto header = memory().Load<TypeHeader>(type);
  const bool lasts = header && !header->is_collectible(runtime_major_);
  return {type, lasts ? LockType::kLasting : gate_.module_unloads()};
}

// There are two if one was adopted just as its event came.
void ContentionWatcher::ClearWaits(uint32_t tid) {
  while (const auto slot = g_locks.waits.Take(tid)) {
    EndUnseen(*slot, 0);
    g_locks.waits.Unpin(*slot);
  }
}

void ContentionWatcher::EndUnseen(Slot slot, uint64_t unseen_ns) {
  const LockWait& wait = g_locks.waits.At(slot);
  const uint64_t age_ns = base::MonotonicNs() - wait.began_ns;
  TimedEvent event = WaitEvent(wait, age_ns, 0);
  if (const TimedWait* timed = TimedAt(slot)) {
    // One that is shorter than the time between reviews stands for those that they have missed.
    event.duration_ns = std::min(age_ns, timed->timeout_ms * base::kNsPerMs);
    event.weight = std::max(event.duration_ns, timed->unseen_us * uint64_t{1000});
  } else if (WaitPlace::Of(wait).adopted) {
    event.weight = event.duration_ns = age_ns - std::min(age_ns, unseen_ns) / 2;
  }
  if (event.weight != 0) PostWithHeldStack(event);
}

uint64_t ContentionWatcher::Poll() {
  AdoptWaits();
  uint64_t waits = 0;
  g_locks.waits.ForEach([&](Slot /*slot*/) { ++waits; });
  Review(1 + waits / (kWaitsPerReview + 1));
  return LockWatcher::Poll();
}

void ContentionWatcher::Finish() {
  AdoptWaits();
  Review(1);
  LockWatcher::Finish();
}

// Events come from when all threads are known, so no wait falls between them and this.
void ContentionWatcher::AdoptWaits() {
  if (adopted_ || !threads_.complete()) return;
  adopted_ = true;
  if (!CanSeeThreads() || !memory().Works()) {
    return context().Note(
        "The process may not look at its own threads in /proc, so holders of locks that are "
        "blocked, and waits that began before the recording, are missing.");
  }
  TaskList tasks;
  for (const uint32_t tid : tasks.Read()) AdoptWait(tid);
}

void ContentionWatcher::AdoptWait(uint32_t tid) {
  // A collection can move the lock under a look, and the runtime's signal can wake the thread.
  constexpr int kTries = 3;
  for (int tries = 0; tries < kTries && !g_locks.waits.Has(tid); ++tries) {
    const auto cpu_ns = CpuNsOf(tid);
    const KernelWait blocked = KernelWaitOf(tid);
    if (!cpu_ns || blocked.kind != KernelWait::Kind::kBlocked) continue;
    const auto found = records_.FindWait(tid, blocked.sp);
    if (!found) return;
    const IdText type(Witness(found->type));
    LockWait wait{.waiter = tid,
                  .lock = found->lock,
                  .tid = tid,
                  .words = WaitPlace{found->kind, blocked.sp, true}.words(),
                  .type = found->kind == Kind::kMonitor ? type.text() : kLockClass};
    wait.holder = OwnerOf(wait);
    if (HoldStack(memory().route(), *cpu_ns, blocked, WaitEvent(wait, 0, 0))) {
      BeginWait(wait);
      return;
    }
  }
}

void ContentionWatcher::Review(uint64_t stride) {
  const uint64_t now_ns = base::MonotonicNs();
  const uint64_t unseen_ns = stride * (now_ns - reviewed_ns_);
  reviewed_ns_ = now_ns;
  ++reviews_;
  LockWaits& waits = g_locks.waits;
  waits.ForEach([&](Slot slot) {
    if ((slot + reviews_) % stride != 0 || !waits.Pin(slot)) return;
    if (!Follow(slot, now_ns, unseen_ns) && waits.TakeAt(slot)) {
      EndUnseen(slot, unseen_ns);
      waits.UnpinAndLeave(slot);
    }
    waits.Unpin(slot);
  });
}

bool ContentionWatcher::Follow(Slot slot, uint64_t now_ns, uint64_t unseen_ns) {
  const LockWait& wait = g_locks.waits.At(slot);
  // The stack of a thread that has ended may be another waiter's by now.
  if (!CpuNsOf(wait.tid)) return false;
  const WaitPlace place = WaitPlace::Of(wait);
  if (place.kind == Kind::kMonitor) {
    const auto waiting = records_.WaitsForMonitor(wait.tid, place.stack, wait.lock);
    knows_records_ |= place.adopted || waiting.value_or(false);
    return waiting.value_or(true) || !knows_records_;
  }
  const auto scope = FindLockScope(memory().route(), place.stack);
  if (place.adopted || TimedAt(slot) != nullptr) return scope.has_value();
  g_locks.waits.SetDoubtful(slot, !scope);
  if (scope && scope->timed()) ExpectTimeout(slot, scope->timeout_ms, unseen_ns);
  return scope || now_ns < wait.began_ns + kLongestStopNs;
}

void ContentionWatcher::ExpectTimeout(Slot slot, uint32_t timeout_ms, uint64_t unseen_ns) {
  const LockWait& wait = g_locks.waits.At(slot);
  const auto cpu_ns = CpuNsOf(wait.tid);
  const KernelWait blocked = KernelWaitOf(wait.tid);
  // While the wait is open, its thread has not gone on to another.
  if (!cpu_ns || blocked.kind != KernelWait::Kind::kBlocked || !g_locks.waits.IsOpen(slot) ||
      !FindLockScope(memory().route(), blocked.sp) ||
      !HoldStack(memory().route(), *cpu_ns, blocked, WaitEvent(wait, 0, 0))) {
    return;
  }
  TimedWait& timed = timed_[slot];
  timed.timeout_ms = timeout_ms;
  timed.unseen_us = static_cast<uint32_t>(std::min<uint64_t>(unseen_ns / 1000, UINT32_MAX));
  timed.began_ns.store(wait.began_ns);
}

const ContentionWatcher::TimedWait* ContentionWatcher::TimedAt(Slot slot) const {
  const TimedWait& timed = timed_[slot];
  return timed.began_ns.load() == g_locks.waits.At(slot).began_ns ? &timed : nullptr;
}

void ContentionWatcher::PostWaiter(const LockWait& wait, const TimedEvent& event) {
  const WaitPlace place = WaitPlace::Of(wait);
  if (place.kind == Kind::kMonitor || FindLockScope(memory().route(), place.stack)) {
    LockWatcher::PostWaiter(wait, event);
  }
}

}  // namespace hotwick::agent::coreclr
