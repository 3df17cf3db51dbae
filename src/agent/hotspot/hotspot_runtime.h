#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "agent/core/agent.h"
#include "agent/core/runtime.h"
#include "agent/hotspot/exhaustion.h"
#include "agent/hotspot/heap_watcher.h"
#include "agent/hotspot/java_threads.h"
#include "agent/hotspot/java_watcher.h"
#include "agent/hotspot/jvm.h"
#include "agent/hotspot/lock_watcher.h"
#include "agent/hotspot/old_code.h"
#include "base/mutex.h"
#include "base/pages.h"

namespace hotwick::hotspot {

// Sets the JVM up for a session, and puts it back afterwards.
class HotSpotRuntime final : public agent::Runtime, public base::PageAllocated {
 public:
  HotSpotRuntime(JavaVM* vm, jvmtiEnv* jvmti);

  // False when the recorder cannot be reached.
  bool Start(std::string_view options, agent::Arrival arrival);

  void OnLive(JNIEnv* jni);
  void OnDeath() { early_watchers_.OnDeath(); }
  void OnThreadStart(JNIEnv* jni, jthread thread);
  void OnClassPrepare(jclass java_class);
  void OnExhausted(jint flags, const char* description);

  Description Describe() override;
  std::unique_ptr<agent::ManagedWalker> NewWalker(agent::Names& names,
                                                  const agent::ProcessMemory& memory) override;
  std::unique_ptr<agent::HeapWatcher> NewHeapWatcher(const agent::HeapSettings& settings,
                                                     agent::HeapReport& report) override {
    return heap_watchers_.New(settings, report);
  }
  std::unique_ptr<agent::EventWatcher> NewEventWatcher(wire::EventGroup group,
                                                       const agent::WatchContext& context) override;
  std::unique_ptr<agent::EventWatcher> NewProber(const agent::WatchContext& context) override;

 private:
  enum class Walking : uint8_t { kTables, kCallTrace, kBoth, kOracle };
  class SessionWalker;

  static Walking ChooseWalking(const Jvm& jvm);
  void SetEvents(jvmtiEventMode mode);
  bool StopEventsIfIdle();
  bool WillRecompile(agent::Names& names) const;
  void OnWalkerMade(agent::Names& names, const unwind::Memory& process);
  void OnWalkerGone(const unwind::Memory& process);

  Jvm jvm_;
  Walking walking_;
  JavaThreads threads_;
  HeapWatchers heap_watchers_{jvm_};
  LockWatchers lock_watchers_{jvm_};
  EarlyWatchers early_watchers_;
  std::optional<VmTables::Flag> debug_non_safepoints_;
  bool debug_non_safepoints_is_ours_ = false;
  OldCode old_code_;
  std::atomic<bool> live_ = false;
  std::atomic<bool> stubs_known_ = false;  // In this session.
  base::Mutex events_mutex_;
  std::optional<ExhaustionImports> exhaustion_imports_;  // While the events are on.
};

}  // namespace hotwick::hotspot
