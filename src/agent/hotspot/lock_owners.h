#pragma once

#include <array>
#include <cstdint>

#include "agent/core/process_memory.h"
#include "agent/hotspot/jvm.h"
#include "agent/hotspot/signal/lock_owner.h"
#include "agent/hotspot/unmounted_monitors.h"
#include "agent/hotspot/virtual_threads.h"
#include "base/array.h"

namespace hotwick::hotspot {

// Finds the thread that owns a lock, without a safepoint. It belongs to the watcher's thread, and
// must go before that detaches.
class LockOwners {
 public:
  LockOwners(const Jvm& jvm, JNIEnv* jni, const agent::ProcessMemory& memory,
             VirtualThreads& virtual_threads)
      : jvm_(jvm), jni_(jni), memory_(memory), virtual_threads_(virtual_threads) {}
  LockOwners(const LockOwners&) = delete;
  LockOwners& operator=(const LockOwners&) = delete;
  ~LockOwners();

  // These two give a local reference, or null.
  jthread OwnerOf(const Awaited& awaited);
  jthread CarrierOf(jthread thread) { return carrier_.Of(thread); }
  UnmountedMonitors& unmounted() { return unmounted_; }
  // Its own or its carrier's; wire::kVirtualThreads on no carrier; 0 if it has ended.
  uint32_t TidOf(jthread thread);
  // Lets searches take a much larger share of the time, for the last look.
  void Hurry() { credit_ns_ = kLastCreditNs; }

 private:
  // Searches among all threads get this share of the time, and can save it up.
  static constexpr int64_t kShare = 50;
  static constexpr int64_t kMostCreditNs = 20'000'000;
  static constexpr int64_t kLastCreditNs = 200'000'000;

  struct Known {
    jweak thread;
    ThreadMarks marks;
  };

  jthread Search(MonitorOwner owner);
  bool CanAffordSearch();
  jthread AmongKnown(MonitorOwner owner);
  jthread AmongRecent(MonitorOwner owner);
  jthread AmongVirtual(MonitorOwner owner);
  bool IsVirtualOwner(jthread thread, MonitorOwner owner);
  void ListPlatformThreads();
  void ForgetPlatformThreads();

  const Jvm& jvm_;
  JNIEnv* jni_;
  const agent::ProcessMemory& memory_;
  VirtualThreads& virtual_threads_;
  JdkField carrier_{jvm_, jni_, "java.lang.VirtualThread", "carrierThread"};
  base::Array<Known> platform_{size_t{1} << 16};
  UnmountedMonitors unmounted_{jvm_, jni_, memory_};
  std::array<jweak, 16> recent_{};  // The virtual threads last found to own monitors.
  size_t next_recent_ = 0;
  int64_t credit_ns_ = kMostCreditNs;
  uint64_t credited_ns_ = 0;
};

}  // namespace hotwick::hotspot
