#pragma once

// Follows objects by the runtime's long weak handles, which every kind of collection keeps right.

#include <cstdint>

#include "agent/core/heap_watcher.h"
#include "agent/coreclr/event_pipe.h"
#include "base/array.h"
#include "base/mutex.h"

namespace hotwick::agent::coreclr {

class WeakHandles {
 public:
  explicit WeakHandles(EventPipe& pipe) : pipe_(pipe) {}

  // These two are for an allocation's callback. Its object has no type yet, which does no harm: a
  // handle is made without a look at the object, and even a background collection reads weak
  // handles only while the program is stopped, which this thread cannot be until it has finished.
  ObjectHandle Create(uintptr_t address, uint16_t tag = 0);
  void Destroy(ObjectHandle handle);

  static uint16_t TagOf(ObjectHandle handle) {
    return static_cast<uint16_t>(static_cast<uintptr_t>(handle) >> kTagShift);
  }
  // 0 for a dead object. Outside a collection the address may be stale at once.
  uintptr_t AddressOf(ObjectHandle handle) const;

  // These two are for the heap's thread, which a collection does not stop. A collection reads the
  // table of handles without its lock, so they are destroyed only while the program runs. If it
  // hardly does, the thread that stops it next does the work, before it begins.
  void DestroyLater(ObjectHandle handle);
  void DestroyWaiting(uint64_t patience_ns);

  void SetSuspended(bool suspended);

 private:
  static constexpr size_t kMostWaiting = size_t{1} << 20;
  static constexpr int kTagShift = 48;  // Above any address that mmap gives unasked.

  static uintptr_t Untagged(ObjectHandle handle) {
    return static_cast<uintptr_t>(handle) & ((uintptr_t{1} << kTagShift) - 1);
  }
  // For the holder of `mutex_`, while the program runs.
  void DestroySome(size_t count);

  EventPipe& pipe_;
  base::Array<ObjectHandle> waiting_{kMostWaiting};
  base::Mutex mutex_;
  bool suspended_ = false;
  bool wants_help_ = false;  // Meanwhile `waiting_` is used only under `mutex_`.
};

}  // namespace hotwick::agent::coreclr
