#pragma once

// The heap's part of a session, and its thread. That thread makes every call of the runtime's
// HeapWatcher, since such a call can wait for a collection, and a collection for the walker.

#include <pthread.h>

#include <atomic>
#include <cstdint>
#include <optional>

#include "agent/core/allocation_gate.h"
#include "agent/core/live_objects.h"
#include "agent/core/ring_output.h"
#include "agent/core/runtime.h"
#include "wire/messages.h"

namespace hotwick::agent {

class HeapSession final : private HeapReport {
 public:
  // With a thread that exits the process, which the session may not outlive.
  struct Shared {
    std::atomic<uint64_t> walk_progress_ns = 0;  // When a walk last got on; monotonic.
    std::atomic<bool> runtime_gone = false;      // Then the watcher is left as it is.
  };

  HeapSession(Runtime& runtime, RingOutput& output, Shared& shared)
      : runtime_(runtime), output_(output), shared_(shared) {}
  HeapSession(const HeapSession&) = delete;
  HeapSession& operator=(const HeapSession&) = delete;
  ~HeapSession();

  // For the control thread. None of them does anything unless `start` asks for the heap.
  std::optional<wire::Refusal> Start(const wire::StartWithEvents& start, int sample_signal);
  void OpenGate() { OpenAllocationGate(settings_); }
  // True if it has taken `socket`.
  bool RequestWalk(const wire::WalkHeap& request, int socket);

  // For the walker's thread, with the ring's lock. `record` has its time, thread and stack, and
  // `frames` is its tail.
  void AddAllocation(const SampledObject& object, wire::AllocationRecord record,
                     std::string_view frames);
  void DropAllocation(const SampledObject& object);
  void EndBatch();
  // Without the lock, after the last batch: sweeps once more, and ends the thread.
  void Finish();

 private:
  enum Stage : uint32_t { kStarting, kWatching, kEnding };

  // Null for an object that is not to be followed, or cannot be.
  LiveObjects::Entry* Arrive(const SampledObject& object, uint64_t time_ns);
  void Run();
  void Watch(HeapWatcher& watcher);
  void Sweep(HeapWatcher& watcher, LiveObjects& objects, bool look_at_all);
  void Publish(LiveObjects& objects, const HeapWatcher::State& state);
  void Walk(HeapWatcher& watcher, LiveObjects& objects);
  void SetStage(Stage stage);

  void Note(std::string_view sentence) override;
  void AddCollection(const wire::CollectionRecord& collection) override;

  Runtime& runtime_;
  RingOutput& output_;
  Shared& shared_;
  HeapSettings settings_;
  std::optional<pthread_t> thread_;
  std::optional<wire::Refusal> refusal_;  // Written before the stage leaves kStarting.
  std::atomic<uint32_t> stage_ = kStarting;

  std::atomic<bool> walk_wanted_ = false;
  // Written once, before that is set.
  std::optional<wire::WalkHeap> walk_;
  GuardedFd walk_socket_;

  // Guarded by the ring's lock.
  base::Array<LiveObjects::Entry> arrivals_{2 * LiveObjects::kMostFollowed};
  uint64_t last_object_ = 0;
  uint64_t dropped_weight_ = 0;
};

// For any thread of the program. Waits until the objects that have been sampled so far have been
// looked at, or `timeout_ns` has passed. It returns at once unless objects are followed.
void SweepNow(uint64_t timeout_ns);

}  // namespace hotwick::agent
