// The library's entry point for CoreCLR: the callbacks of the profiler that records.

#include <pthread.h>

#include <algorithm>

#include "agent/core/first_agent.h"
#include "agent/coreclr/callback_object.h"
#include "agent/coreclr/heap_mapper.h"
#include "agent/coreclr/notifications.h"
#include "agent/coreclr/probes/main_slot.h"
#include "agent/coreclr/profiler.h"
#include "agent/coreclr/signal/await_capture.h"

namespace hotwick::agent::coreclr {
namespace {

enum Slot : uint8_t {
  kInitialize = 3,
  kShutdown = 4,
  kAssemblyUnloadStarted = 11,
  kModuleLoadFinished = 14,
  kModuleUnloadStarted = 15,
  kJitCompilationStarted = 23,
  kThreadDestroyed = 30,
  kThreadAssignedToOsThread = 31,
  kRuntimeSuspendStarted = 42,
  kRuntimeSuspendFinished = 43,
  kRuntimeResumeStarted = 45,
  kObjectAllocated = 50,
  kObjectReferences = 52,
  kThreadNameChanged = 72,
  kGarbageCollectionStarted = 73,
  kGarbageCollectionFinished = 75,
  kInitializeForAttach = 80,
  kProfilerAttachComplete = 81,
  kMovedReferences2 = 87,
  kSurvivingReferences2 = 88,
  kDynamicMethodUnloaded = 94,
  kEventPipeEventDelivered = 95,
  kLoadAsNotificationOnly = 97,
};

constinit Profiler g_profiler;
constinit CallbackObject g_callbacks;

// Only --gc-detail needs the main profiler's rights here, so else that slot is left to other tools.
Hresult LoadAsNotificationOnly(ComObject* /*self*/, int32_t* answer) {
  *answer = g_profiler.WantsMainSlot() ? 0 : 1;
  return kOk;
}

Hresult Initialize(ComObject* /*self*/, ComObject* info) {
  return g_profiler.Load(info, "", Arrival::kLaunch);
}

Hresult InitializeForAttach(ComObject* /*self*/, ComObject* info, const char* data, uint32_t size) {
  return g_profiler.Load(info, {data, size}, Arrival::kAttach);
}

Hresult ProfilerAttachComplete(ComObject* /*self*/) {
  g_profiler.Attached();
  return kOk;
}

Hresult Shutdown(ComObject* /*self*/) {
  g_profiler.Shutdown();
  return kOk;
}

Hresult AssemblyUnloadStarted(ComObject* /*self*/, uintptr_t assembly) {
  TellTimeline(&TimelineListener::OnAssemblyUnloading, assembly);
  g_code_listener.Call([&](auto& listener) { listener.BeforeAssemblyUnload(assembly); });
  g_profiler.BeforeModuleUnload();
  return kOk;
}

Hresult ModuleLoadFinished(ComObject* /*self*/, ModuleId module, Hresult status) {
  if (status >= 0) g_code_listener.Call([&](auto& listener) { listener.OnModuleLoaded(module); });
  return kOk;
}

Hresult ModuleUnloadStarted(ComObject* /*self*/, ModuleId module) {
  ++g_notifications.module_changes;
  TellTimeline(&TimelineListener::OnModuleUnloading, module);
  g_code_listener.Call([&](auto& listener) { listener.BeforeModuleUnload(module); });
  g_profiler.BeforeModuleUnload();
  return kOk;
}

Hresult DynamicMethodUnloaded(ComObject* /*self*/, FunctionId function) {
  TellTimeline(&TimelineListener::OnDynamicMethodUnloading, function);
  g_code_listener.Call([](auto& listener) { listener.BeforeDynamicMethodUnload(); });
  g_profiler.BeforeDynamicMethodUnload(function);
  g_code_listener.Call([&](auto& listener) { listener.OnDynamicMethodUnload(function); });
  return kOk;
}

Hresult ThreadAssignedToOsThread(ComObject* /*self*/, ThreadId thread, uint32_t tid) {
  Profiler::ThreadStarted(thread, tid);
  return kOk;
}

Hresult ThreadDestroyed(ComObject* /*self*/, ThreadId thread) {
  TellTimeline(&TimelineListener::OnThreadEnded, thread);
  g_profiler.BeforeThreadEnd(thread);
  return kOk;
}

Hresult ThreadNameChanged(ComObject* /*self*/, ThreadId thread, uint32_t size,
                          const char16_t* name) {
  g_profiler.ThreadNamed(thread, {name, name == nullptr ? 0 : size});
  return kOk;
}

Hresult JitCompilationStarted(ComObject* /*self*/) {
  g_profiler.SampleAndCompare();
  return kOk;
}

Hresult ObjectAllocated(ComObject* /*self*/) {
  g_profiler.ObjectAllocated();
  return kOk;
}

Hresult SetSuspended(bool suspended) {
  g_await_capture.SetSuspended(suspended);
  g_profiler.collections().Call([&](auto& listener) { listener.OnSuspended(suspended); });
  return kOk;
}

Hresult RuntimeSuspendStarted(ComObject* /*self*/, uint32_t reason) {
  TellTimeline(&TimelineListener::OnSuspending, reason);
  return SetSuspended(true);
}

Hresult RuntimeSuspendFinished(ComObject* /*self*/) {
  TellTimeline(&TimelineListener::OnSuspended);
  return SetSuspended(true);
}

Hresult RuntimeResumeStarted(ComObject* /*self*/) {
  TellTimeline(&TimelineListener::OnResuming);
  return SetSuspended(false);
}

Hresult GarbageCollectionStarted(ComObject* /*self*/, int32_t count, const int32_t* is_collected,
                                 uint32_t reason) {
  constexpr uint32_t kInduced = 1;
  Generations collected;
  for (int32_t i = 0; i < std::min(count, 32); ++i) {
    if (is_collected[i] != 0) collected.bits |= 1U << i;
  }
  g_profiler.CollectionStarted(collected, reason == kInduced);
  return kOk;
}

// A failure spares the call of the older form, whose lengths have 32 bits.
Hresult MovedReferences2(ComObject* /*self*/, uint32_t count, const uintptr_t* old_starts,
                         const uintptr_t* new_starts, const uint64_t* lengths) {
  const Survivors survivors{count, old_starts, new_starts, lengths};
  g_profiler.collections().Call([&](auto& listener) { listener.OnSurvivors(survivors); });
  return kFail;
}

Hresult SurvivingReferences2(ComObject* self, uint32_t count, const uintptr_t* starts,
                             const uint64_t* lengths) {
  return MovedReferences2(self, count, starts, starts, lengths);
}

// A failure ends the runtime's walk.
Hresult ObjectReferences(ComObject* /*self*/) {
  return g_profiler.MayBeDumpingHeap() ? kOk : kFail;
}

Hresult GarbageCollectionFinished(ComObject* /*self*/) {
  g_profiler.collections().Call([](auto& listener) { listener.OnCollectionFinished(); });
  return kOk;
}

Hresult EventPipeEventDelivered(ComObject* /*self*/, uintptr_t /*provider*/, uint32_t id,
                                uint32_t version, uint32_t metadata_size, const char* metadata,
                                uint32_t size, const char* payload) {
  g_profiler.pipe().Deliver({id, version, {payload, size}}, {metadata, metadata_size});
  return kOk;
}

void FillTables() {
  MainSlot::FillTable();
  g_callbacks.Reset();
  const auto methods = g_callbacks.methods();
  methods[kInitialize] = Erased(Initialize);
  methods[kShutdown] = Erased(Shutdown);
  methods[kAssemblyUnloadStarted] = Erased(AssemblyUnloadStarted);
  methods[kModuleLoadFinished] = Erased(ModuleLoadFinished);
  methods[kModuleUnloadStarted] = Erased(ModuleUnloadStarted);
  methods[kJitCompilationStarted] = Erased(JitCompilationStarted);
  methods[kObjectAllocated] = Erased(ObjectAllocated);
  methods[kThreadAssignedToOsThread] = Erased(ThreadAssignedToOsThread);
  methods[kThreadDestroyed] = Erased(ThreadDestroyed);
  methods[kThreadNameChanged] = Erased(ThreadNameChanged);
  methods[kInitializeForAttach] = Erased(InitializeForAttach);
  methods[kProfilerAttachComplete] = Erased(ProfilerAttachComplete);
  methods[kDynamicMethodUnloaded] = Erased(DynamicMethodUnloaded);
  methods[kRuntimeSuspendStarted] = Erased(RuntimeSuspendStarted);
  methods[kRuntimeSuspendFinished] = Erased(RuntimeSuspendFinished);
  methods[kRuntimeResumeStarted] = Erased(RuntimeResumeStarted);
  methods[kGarbageCollectionStarted] = Erased(GarbageCollectionStarted);
  methods[kMovedReferences2] = Erased(MovedReferences2);
  methods[kSurvivingReferences2] = Erased(SurvivingReferences2);
  methods[kObjectReferences] = Erased(ObjectReferences);
  methods[kGarbageCollectionFinished] = Erased(GarbageCollectionFinished);
  methods[kEventPipeEventDelivered] = Erased(EventPipeEventDelivered);
  methods[kLoadAsNotificationOnly] = Erased(LoadAsNotificationOnly);
  AddNotifications(methods);
}

}  // namespace

extern "C" [[gnu::visibility("default")]] Hresult DllGetClassObject(const Guid* class_id,
                                                                    const Guid* wanted,
                                                                    ComObject** out) {
  if (auto* first = InFirstAgent<decltype(DllGetClassObject)>("DllGetClassObject")) {
    return first(class_id, wanted, out);
  }
  static constinit pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, FillTables);
  return *class_id == MainSlot::kClassId ? MainSlot::GetFactory(wanted, out)
                                         : g_callbacks.GetFactory(wanted, out);
}

}  // namespace hotwick::agent::coreclr
