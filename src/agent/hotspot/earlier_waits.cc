#include "agent/hotspot/earlier_waits.h"

#include <algorithm>
#include <array>

#include "agent/hotspot/jvm_lists.h"
#include "agent/hotspot/lock_classes.h"
#include "agent/hotspot/lock_events.h"
#include "agent/hotspot/lock_layout.h"
#include "base/clock.h"

namespace hotwick::hotspot {
namespace {

// Keeps them apart from the thread's next wait, which may begin before we see this one's end.
constexpr uint64_t kEarlierWaiter = uint64_t{1} << 61;
// Before it, each call that gets stacks makes a safepoint. From it on, only a list does.
constexpr int kFirstWithHandshakes = 16;
constexpr size_t kStacksPerSafepoint = 64;

}  // namespace

EarlierWaits::~EarlierWaits() {
  for (const Earlier& earlier : waits_) jni_->DeleteGlobalRef(earlier.thread);
}

void EarlierWaits::Find(VirtualThreads& virtual_threads, JavaStacks& stacks, uint64_t began_ns) {
  constexpr uint64_t kMostVirtualThreads = 1 << 17;
  began_ns_ = looked_ns_ = began_ns;
  for (jthread thread : AllThreads(jvm_.jvmti, jni_)) Consider(thread);
  if (virtual_threads.InUse()) {
    virtual_threads.ForEach(kMostVirtualThreads, [&](jthread thread, uint64_t stands_for) {
      if (stands_for > 1) NoteMissing();
      Consider(thread);
    });
    if (virtual_threads.SomeAreTooDeep()) NoteMissing();
  }
  const size_t step = jvm_.java_version < kFirstWithHandshakes ? kStacksPerSafepoint : 1;
  for (size_t first = 0; first < waits_.size(); first += step) {
    Begin({waits_.data() + first, std::min(step, waits_.size() - first)}, stacks);
  }
}

void EarlierWaits::NoteMissing() const {
  context_.Note(
      "Some waits for locks that began before the recording are missing, because there were too "
      "many threads.");
}

uintptr_t EarlierWaits::PendingMonitor(jthread platform_thread) const {
  const uintptr_t thread = g_lock_classes.JavaThreadOf(jni_, platform_thread);
  const uintptr_t pending = memory_.Load(thread + g_lock_layout.pending_monitor).value_or(0);
  return pending != 0 && memory_.Load(thread + g_lock_layout.waiting_monitor) == 0 ? pending : 0;
}

// Nothing unless the thread waits for a lock, and no event has said so.
std::optional<EarlierWaits::Seen> EarlierWaits::Look(jthread thread, uint32_t tid) {
  const bool is_virtual = tid == wire::kVirtualThreads;
  Seen seen{is_virtual ? g_lock_classes.IdOf(jni_, thread) | kVirtualWaiter : tid, 0};
  const Local blocker(jni_, g_lock_classes.BlockerOf(jni_, thread));
  if (!g_lock_classes.LockType(jni_, blocker.get()).empty()) {
    seen.waiter |= kParkedWaiter;
  } else if (const Local carrier(jni_, owners_.CarrierOf(thread));
             !is_virtual || carrier.get() != nullptr) {
    // A carrier's wait is that of the thread on it.
    if (!is_virtual && Local(jni_, continuation_.Of(thread)).get() != nullptr) return std::nullopt;
    seen.monitor = PendingMonitor(is_virtual ? carrier.get() : thread);
    if (seen.monitor == 0) return std::nullopt;
  } else {
    jint state = 0;
    if (owners_.unmounted().ArePossible()) jvm_.jvmti->GetThreadState(thread, &state);
    if ((state & JVMTI_THREAD_STATE_BLOCKED_ON_MONITOR_ENTER) == 0) return std::nullopt;
    seen.monitor = owners_.unmounted().WantedBy(thread);
  }
  return agent::g_locks.waits.Has(seen.waiter) ? std::nullopt : std::optional(seen);
}

void EarlierWaits::Consider(jthread thread) {
  const uint32_t tid =
      g_lock_classes.IsVirtual(jni_, thread) ? wire::kVirtualThreads : owners_.TidOf(thread);
  if (tid == 0 || !Look(thread, tid)) return;
  const Earlier earlier{jni_->NewGlobalRef(thread), tid};
  if (earlier.thread == nullptr || waits_.Push(earlier)) return;
  jni_->DeleteGlobalRef(earlier.thread);
  NoteMissing();
}

void EarlierWaits::Begin(std::span<Earlier> batch, JavaStacks& stacks) {
  std::array<jthread, kStacksPerSafepoint> threads;
  std::ranges::transform(batch, threads.begin(), &Earlier::thread);
  const LocalFrame frame(jni_, 2 * kStacksPerSafepoint);
  JvmtiOwned<jvmtiStackInfo> list(jvm_.jvmti);
  if (jvm_.jvmti->GetThreadListStackTraces(static_cast<jint>(batch.size()), threads.data(),
                                           static_cast<jint>(context_.max_depth + 1),
                                           list.out()) != JVMTI_ERROR_NONE ||
      list.get() == nullptr) {
    return;
  }
  const jvmtiStackInfo* info = list.get();
  for (Earlier& earlier : batch) {
    const std::span<const jvmtiFrameInfo> raw(info->frame_buffer, info->frame_count);
    ++info;
    const auto seen = Look(earlier.thread, earlier.tid);
    if (!seen || g_lock_classes.IsTakingBack(raw)) continue;
    const agent::EventStack stack = stacks.Name(raw);
    earlier.first_frame = static_cast<uint32_t>(frames_.size());
    if (frames_.Append(stack.frames)) earlier.depth = static_cast<uint32_t>(stack.frames.size());
    earlier.truncated = earlier.depth < raw.size();
    Begin(earlier, *seen);
  }
}

void EarlierWaits::Begin(Earlier& earlier, const Seen& seen) {
  agent::LockWait wait{
      .waiter = seen.waiter | kEarlierWaiter, .tid = earlier.tid, .began_ns = began_ns_};
  bool begun = false;
  if ((seen.waiter & kParkedWaiter) != 0) {
    const Local blocker(jni_, g_lock_classes.BlockerOf(jni_, earlier.thread));
    wait.type = g_lock_classes.LockType(jni_, blocker.get());
    begun = !wait.type.empty() &&
            BeginParkedWait(jvm_.jvmti, jni_, earlier.thread, blocker.get(), wait);
  } else {
    const MonitorObject object = ObjectOfMonitor(jvm_, seen.monitor);
    wait.type = object.type.empty() ? "[unknown]" : object.type.view();
    wait.lock = object.hash != 0 ? object.hash : seen.monitor != 0 ? seen.monitor : wire::kNotKnown;
    begun = BeginWait(jni_, earlier.thread, {.monitor = seen.monitor}, wait);
  }
  if (begun) earlier.waiter = wait.waiter;
}

void EarlierWaits::PostEnded(bool must) {
  constexpr uint64_t kLooksPerAge = 50;
  const uint64_t now_ns = base::MonotonicNs();
  if (!must && (now_ns - looked_ns_) * kLooksPerAge < now_ns - began_ns_) return;
  size_t kept = 0;
  for (const Earlier& earlier : waits_) {
    if (earlier.waiter != 0 && Look(earlier.thread, earlier.tid)) {
      waits_[kept++] = earlier;
      continue;
    }
    if (earlier.waiter != 0) End(earlier);
    jni_->DeleteGlobalRef(earlier.thread);
  }
  waits_.Truncate(kept);
  looked_ns_ = now_ns;
}

// It counts up to the last look that saw it. One that none has seen again may never have begun.
void EarlierWaits::End(const Earlier& earlier) {
  agent::LockWaits& table = agent::g_locks.waits;
  const auto slot = table.Take(earlier.waiter);
  if (!slot) return;
  if (const uint64_t duration_ns = looked_ns_ - began_ns_; duration_ns != 0) {
    agent::TimedEvent event = agent::WaitEvent(table.At(*slot), duration_ns, duration_ns);
    event.time_ns -= base::MonotonicNs() - looked_ns_;
    const base::Mutex::Lock lock(context_.output.mutex());
    agent::WriteEvent(
        context_.output, event,
        {frames_.view().subspan(earlier.first_frame, earlier.depth), earlier.truncated});
  }
  if (const auto words = table.Unpin(*slot)) ReleaseWords(jni_, *words);
}

}  // namespace hotwick::hotspot
