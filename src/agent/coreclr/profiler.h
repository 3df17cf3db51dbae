#pragma once

#include <atomic>
#include <memory>
#include <string_view>

#include "agent/core/agent.h"
#include "agent/core/runtime.h"
#include "agent/coreclr/callback_slot.h"
#include "agent/coreclr/collections.h"
#include "agent/coreclr/event_pipe.h"
#include "agent/coreclr/profiling_api.h"
#include "agent/coreclr/runtime_gate.h"
#include "agent/coreclr/thread_names.h"
#include "agent/coreclr/thread_objects.h"
#include "base/clock.h"

namespace hotwick::agent::coreclr {

// Apart from the Profiler, its zeroes take no room in the file.
extern constinit ThreadNames g_thread_names;

// What the runtime's callbacks do. There is one, however often the runtime loads the library.
class Profiler final : public Runtime {
 public:
  // The runtime has loaded us, at start-up or for a recorder. Only the first load stays: a later
  // one starts its session here and then cancels itself, so that it uses up no profiler slot.
  Hresult Load(ComObject* unknown_info, std::string_view options, Arrival arrival);
  // Whether the next load is to take the main profiler's slot.
  bool WantsMainSlot() const;
  // The first moment after an attach at which no event is missed.
  void Attached();
  void Shutdown();
  void BeforeModuleUnload() { gate_.BeforeUnload(100 * base::kNsPerMs); }
  // The caller cannot be suspended, so a collection that starts now holds every thread as long.
  void BeforeDynamicMethodUnload(FunctionId method) {
    gate_.BeforeUnload(20 * base::kNsPerMs, method);
  }
  static void ThreadStarted(ThreadId thread, uint32_t tid);
  void BeforeThreadEnd(ThreadId thread) {
    g_thread_names.Ended(thread);
    thread_objects_.BeforeEnd(thread);
  }
  void ThreadNamed(ThreadId thread, std::u16string_view name);
  void CollectionStarted(Generations collected, bool induced);
  // With --gc-detail the runtime lists every object after each collection, which takes long and is
  // of no use to us. But to cut that short would also cut a heap dump, ours or another tool's.
  bool MayBeDumpingHeap() const { return may_be_dumping_.load(std::memory_order_relaxed); }
  EventPipe& pipe() { return pipe_; }
  CallbackSlot<CollectionListener>& collections() { return collections_; }
  // These act only when the walker is being checked.
  void SampleAndCompare();
  void ObjectAllocated();

  Description Describe() override;
  std::unique_ptr<ManagedWalker> NewWalker(Names& names, const ProcessMemory& memory) override;
  std::unique_ptr<HeapWatcher> NewHeapWatcher(const HeapSettings& settings,
                                              HeapReport& report) override;
  std::unique_ptr<EventWatcher> NewEventWatcher(wire::EventGroup group,
                                                const WatchContext& context) override;
  std::unique_ptr<EventWatcher> NewProber(const WatchContext& context) override;

 private:
  bool MoveIn(ComObject* unknown_info, Arrival arrival);

  RuntimeGate gate_;
  EventPipe pipe_;
  CallbackSlot<CollectionListener> collections_;
  std::atomic<ComObject*> info_ = nullptr;  // For callbacks, which need no gate.
  std::atomic<bool> shut_down_ = false;
  std::atomic<bool> may_be_dumping_ = true;
  ThreadObjects thread_objects_;
  std::atomic<uint64_t> launched_ns_ = 0;  // 0 unless this session began with the runtime.
  const void* runtime_code_ = nullptr;     // Some address in the runtime's library.
  bool compare_ = false;
  std::atomic<uint32_t> allocations_ = 0;
  uint16_t major_ = 0;
  std::array<char, 32> version_{};
};

}  // namespace hotwick::agent::coreclr
