#pragma once

// The timed events' part of a session: the flags, and a thread for each watcher.

#include <pthread.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>

#include "agent/core/event_watcher.h"
#include "agent/core/runtime.h"
#include "wire/messages.h"

namespace hotwick::agent {

class EventSession {
 public:
  EventSession(Runtime& runtime, const WatchContext& context, const std::atomic<bool>& runtime_gone)
      : runtime_(runtime), context_(context), runtime_gone_(runtime_gone) {}
  EventSession(const EventSession&) = delete;
  EventSession& operator=(const EventSession&) = delete;
  ~EventSession() { Finish(); }

  // Returns once every watcher has started, or one has refused. With kLenient, a refusal is only
  // noted.
  std::optional<wire::Refusal> Start(const wire::StartWithEvents& start, int sample_signal);
  // Has the watchers post their last events, and ends their threads.
  void Finish();

 private:
  struct Worker {
    EventSession* session = nullptr;
    size_t index = 0;
    wire::EventGroup group = wire::EventGroup::kWall;
    std::optional<pthread_t> thread;
    std::optional<wire::Refusal> refusal;  // Written before `started`.
    std::atomic<uint32_t> started = 0;
  };

  std::unique_ptr<EventWatcher> NewWatcher(const Worker& worker);
  void Run(Worker& worker);
  void Watch(EventWatcher& watcher, size_t index);

  Runtime& runtime_;
  WatchContext context_;
  const std::atomic<bool>& runtime_gone_;
  // By group, and then the wall sampler, the prober and the mapper of code.
  std::array<Worker, wire::kEventGroups + 3> workers_;
  std::atomic<uint32_t> ending_ = 0;
};

// Has each watcher poll now, and waits for that until the monotonic deadline.
void PollWatchers(uint64_t deadline_ns);

// Tells the recorder of the events that have been dropped. For the holder of the ring's lock.
void WriteDroppedEvents(RingOutput& output);

}  // namespace hotwick::agent
