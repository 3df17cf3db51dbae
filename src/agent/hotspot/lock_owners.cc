#include "agent/hotspot/lock_owners.h"

#include <algorithm>
#include <utility>

#include "agent/hotspot/jvm_lists.h"
#include "agent/hotspot/lock_classes.h"
#include "base/clock.h"

namespace hotwick::hotspot {

using Form = MonitorOwner::Form;

LockOwners::~LockOwners() {
  ForgetPlatformThreads();
  for (jweak thread : recent_) {
    if (thread != nullptr) jni_->DeleteWeakGlobalRef(thread);
  }
}

jthread LockOwners::OwnerOf(const Awaited& awaited) {
  if (awaited.blocker != nullptr) {
    return g_lock_classes.OwnerOf(jni_, static_cast<jobject>(awaited.blocker));
  }
  const MonitorOwner owner = MonitorOwner::Of(memory_.route(), awaited.monitor);
  if (owner.form == Form::kNone) return nullptr;
  jthread found = owner.form == Form::kObject ? nullptr : AmongKnown(owner);
  if (found == nullptr) found = AmongRecent(owner);
  if (found != nullptr || !CanAffordSearch()) return found;
  const uint64_t began_ns = base::ClockNs(CLOCK_THREAD_CPUTIME_ID);
  found = Search(owner);
  credit_ns_ -= static_cast<int64_t>(base::ClockNs(CLOCK_THREAD_CPUTIME_ID) - began_ns);
  return found;
}

uint32_t LockOwners::TidOf(jthread thread) {
  const Local carrier(jni_, carrier_.Of(thread));
  if (carrier.get() != nullptr) {
    thread = carrier.get();
  } else if (g_lock_classes.IsVirtual(jni_, thread)) {
    return wire::kVirtualThreads;
  }
  const uintptr_t address = g_lock_classes.JavaThreadOf(jni_, thread);
  const uintptr_t os_thread = memory_.Load(address + g_lock_layout.os_thread).value_or(0);
  const uint32_t tid = memory_.Load<uint32_t>(os_thread + g_lock_layout.os_thread_id).value_or(0);
  // A thread clears the field before it is freed, so what was read in between is its own.
  return g_lock_classes.JavaThreadOf(jni_, thread) == address ? tid : 0;
}

bool LockOwners::CanAffordSearch() {
  const uint64_t now_ns = base::MonotonicNs();
  const auto earned_ns =
      static_cast<int64_t>(now_ns - std::exchange(credited_ns_, now_ns)) / kShare;
  credit_ns_ = std::max(credit_ns_, std::min(credit_ns_ + earned_ns, kMostCreditNs));
  return credit_ns_ > 0;
}

jthread LockOwners::Search(MonitorOwner owner) {
  jthread found = owner.form == Form::kObject ? AmongKnown(owner) : nullptr;
  if (found == nullptr) found = AmongVirtual(owner);
  if (found != nullptr) return found;
  ListPlatformThreads();
  return AmongKnown(owner);
}

// A thread that has ended may have left its stack and its JavaThread's address to another.
jthread LockOwners::AmongKnown(MonitorOwner owner) {
  for (const Known& known : platform_) {
    if (!owner.Is(memory_.route(), known.marks)) continue;
    jthread thread = jni_->NewLocalRef(known.thread);
    if (thread == nullptr) continue;
    if (g_lock_classes.JavaThreadOf(jni_, thread) == known.marks.thread) return thread;
    jni_->DeleteLocalRef(thread);
  }
  return nullptr;
}

bool LockOwners::IsVirtualOwner(jthread thread, MonitorOwner owner) {
  return owner.form == Form::kObject
             ? unmounted_.HasLocked(thread, owner.value)
             : owner.form == Form::kId && g_lock_classes.IdOf(jni_, thread) == owner.value;
}

jthread LockOwners::AmongRecent(MonitorOwner owner) {
  for (jweak recent : recent_) {
    const Local thread(jni_, recent == nullptr ? nullptr : jni_->NewLocalRef(recent));
    if (thread.get() != nullptr && IsVirtualOwner(thread.get(), owner)) {
      return jni_->NewLocalRef(thread.get());
    }
  }
  return nullptr;
}

jthread LockOwners::AmongVirtual(MonitorOwner owner) {
  constexpr uint64_t kMostThreads = 1 << 17;
  if (owner.form == Form::kAddress || !unmounted_.ArePossible()) return nullptr;
  virtual_threads_.ForEach(kMostThreads, [&](jthread thread, uint64_t /*stands_for*/) {
    if (!IsVirtualOwner(thread, owner)) return;
    jweak& recent = recent_[next_recent_++ % recent_.size()];
    if (recent != nullptr) jni_->DeleteWeakGlobalRef(recent);
    recent = NewWeak(jni_, thread);
  });
  return AmongRecent(owner);
}

void LockOwners::ListPlatformThreads() {
  ForgetPlatformThreads();
  for (jthread thread : AllThreads(jvm_.jvmti, jni_)) {
    const uintptr_t address = g_lock_classes.JavaThreadOf(jni_, thread);
    const auto base = memory_.Load(address + g_lock_layout.stack_base);
    const auto size = memory_.Load(address + g_lock_layout.stack_size);
    if (!base || !size) continue;
    const Known known{NewWeak(jni_, thread),
                      {address, *base - *size, *base, g_lock_classes.IdOf(jni_, thread)}};
    if (known.thread != nullptr && !platform_.Push(known)) jni_->DeleteWeakGlobalRef(known.thread);
  }
}

void LockOwners::ForgetPlatformThreads() {
  for (const Known& known : platform_) jni_->DeleteWeakGlobalRef(known.thread);
  platform_.Clear();
}

}  // namespace hotwick::hotspot
