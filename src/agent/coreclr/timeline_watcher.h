#pragma once

#include <atomic>
#include <cstdint>

#include "agent/core/event_watcher.h"
#include "agent/coreclr/code_timeline.h"
#include "agent/coreclr/gc_timeline.h"
#include "agent/coreclr/notifications.h"
#include "agent/coreclr/thread_objects.h"
#include "agent/coreclr/thread_pool.h"

namespace hotwick::agent::coreclr {

// The runtime's timeline. It comes from the profiler's callbacks where they tell enough, and else
// from EventPipe: a collection's cause and sizes, a compilation's tier, and what has run out.
class TimelineWatcher final : public EventWatcher, TimelineListener, EventListener {
 public:
  // `launched_ns` is when the runtime began, or 0 if that was before this recording.
  TimelineWatcher(int runtime_major, EventPipe& pipe, const ThreadObjects& thread_objects,
                  uint64_t launched_ns);
  ~TimelineWatcher() override { Stop(); }

  std::string_view Start() override;
  uint64_t Poll() override;
  void Finish() override;

 private:
  void Stop();
  bool AwaitResumption();
  bool CatchUp();
  void PostCounters();
  void OnThrown(std::string_view payload);

  void OnEvent(const Event& event) override;
  void OnShutdown() override { Post({.kind = wire::EventKind::kVmDeath}); }
  void OnThreadStarted(ThreadId thread, uint32_t tid, std::string_view name) override;
  void OnThreadRenamed(ThreadId thread, uint32_t tid, std::string_view name) override;
  void OnThreadEnded(ThreadId thread) override;
  void OnAssemblyLoaded(uintptr_t assembly) override;
  void OnAssemblyUnloading(uintptr_t assembly) override {
    code_.OnAssembly(wire::EventKind::kAssemblyUnload, assembly);
  }
  void OnModuleUnloading(ModuleId module) override { code_.OnModuleUnloading(module); }
  void OnClassLoaded(ClassId type) override;
  void OnClassUnloading(ClassId type) override { code_.OnClassUnloading(type); }
  void OnDynamicMethodUnloading(FunctionId function) override {
    code_.OnDynamicMethodUnloading(function);
  }
  void OnSuspending(uint32_t reason) override { gc_.OnSuspending(reason, base::UnixNs()); }
  void OnSuspended() override { gc_.OnSuspended(base::UnixNs()); }
  void OnResuming() override { gc_.OnResuming(base::UnixNs()); }

  EventPipe& pipe_;
  const ThreadObjects& thread_objects_;
  const uint64_t launched_ns_;
  const bool knows_layouts_;
  bool caught_up_;
  std::atomic<uint64_t> assemblies_ = 0;
  std::atomic<uint64_t> exhaustions_ = 0;  // Since the last poll.
  CallbackNames names_;
  CodeTimeline code_;
  GcTimeline gc_;
  KeptNames threads_;  // Their owner is their tid.
  ThreadPoolReader pool_;
  MaskHold mask_;
  EventSession session_;
};

}  // namespace hotwick::agent::coreclr
