#include "agent/coreclr/weak_handles.h"

#include <algorithm>
#include <ctime>

#include "base/clock.h"

namespace hotwick::agent::coreclr {

ObjectHandle WeakHandles::Create(uintptr_t address, uint16_t tag) {
  ComObject* info = pipe_.info();
  uintptr_t handle = 0;
  if (info != nullptr) info::kCreateHandle(info, address, info::kWeakHandle, &handle);
  return handle != 0 ? ObjectHandle{handle | uintptr_t{tag} << kTagShift} : ObjectHandle::kNone;
}

void WeakHandles::Destroy(ObjectHandle handle) {
  if (ComObject* info = pipe_.info()) info::kDestroyHandle(info, Untagged(handle));
}

uintptr_t WeakHandles::AddressOf(ObjectHandle handle) const {
  // After a shutdown nothing dies, and nothing is at this address.
  uintptr_t address = UINTPTR_MAX;
  if (ComObject* info = pipe_.info()) {
    info::kGetObjectIdFromHandle(info, Untagged(handle), &address);
  }
  return address;
}

// A handle that is left behind costs the process eight bytes, and keeps nothing alive.
void WeakHandles::DestroyLater(ObjectHandle handle) { (void)waiting_.Push(handle); }

void WeakHandles::DestroyWaiting(uint64_t patience_ns) {
  constexpr size_t kAtOnce = 256;
  const uint64_t deadline = base::MonotonicNs() + patience_ns;
  const timespec pause = base::ToTimespec(base::kNsPerMs);
  for (bool stopped = false;;) {
    if (stopped) nanosleep(&pause, nullptr);
    const base::Mutex::Lock lock(mutex_);
    const bool done = waiting_.empty() || pipe_.exiting() || base::MonotonicNs() >= deadline;
    stopped = wants_help_ = suspended_ && !done;
    if (done) return;
    if (!stopped) DestroySome(kAtOnce);
  }
}

void WeakHandles::DestroySome(size_t count) {
  const auto last = waiting_.view().last(std::min(waiting_.size(), count));
  for (const ObjectHandle handle : last) Destroy(handle);
  waiting_.Truncate(waiting_.size() - last.size());
}

void WeakHandles::SetSuspended(bool suspended) {
  constexpr size_t kBeforeEachPause = 8192;
  const base::Mutex::Lock lock(mutex_);
  if (wants_help_ && !suspended_) DestroySome(kBeforeEachPause);
  suspended_ = suspended;
}

}  // namespace hotwick::agent::coreclr
