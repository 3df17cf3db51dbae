#include "agent/core/heap_session.h"

#include <sys/prctl.h>

#include <algorithm>
#include <utility>

#include "agent/core/agent_thread.h"
#include "agent/core/cost_budget.h"
#include "agent/signal/handler.h"
#include "base/clock.h"
#include "base/futex.h"
#include "base/hash.h"

namespace hotwick::agent {
namespace {

constexpr uint64_t kSweepPeriodNs = 250 * base::kNsPerMs;
// So many arrivals are swept at once, which keeps the memory for them small.
constexpr size_t kManyArrivals = 8192;

// The program's threads use these, and may outlast a session.
constinit std::atomic<bool> g_following = false;
constinit std::atomic<uint32_t> g_bell = 0;
constinit std::atomic<uint32_t> g_sweeps_asked = 0;
constinit std::atomic<uint32_t> g_sweeps_done = 0;

void RingBell() {
  g_bell.store(1);
  base::FutexWakeAll(g_bell);
}

}  // namespace

void SweepNow(uint64_t timeout_ns) {
  const uint64_t deadline_ns = base::MonotonicNs() + timeout_ns;
  if (!g_following.load() || !g_handler.lanes.AwaitDrain(timeout_ns)) return;
  const uint32_t asked = ++g_sweeps_asked;
  RingBell();
  for (uint64_t now_ns = 0; (now_ns = base::MonotonicNs()) < deadline_ns;) {
    const uint32_t done = g_sweeps_done.load();
    if (done >= asked) return;
    base::FutexWait(g_sweeps_done, done, deadline_ns - now_ns);
  }
}

HeapSession::~HeapSession() {
  Finish();
  walk_socket_.Close();
  shared_.walk_progress_ns.store(0);
}

std::optional<wire::Refusal> HeapSession::Start(const wire::StartWithEvents& start,
                                                int sample_signal) {
  if (start.interval_bytes == 0) return std::nullopt;
  settings_ = {.interval_bytes = start.interval_bytes,
               .follow = (start.features & wire::kFollowObjects) != 0,
               .gc_detail = (start.features & wire::kGcDetail) != 0,
               .will_walk = (start.features & wire::kWillWalkHeap) != 0};
  const auto body = [](void* self) -> void* {
    prctl(PR_SET_NAME, "hotwick-heap");
    static_cast<HeapSession*>(self)->Run();
    return nullptr;
  };
  thread_ = StartAgentThread(body, this, sample_signal);
  if (!thread_) return wire::Refusal::Of("it has no thread to spare");
  while (stage_.load() == kStarting) base::FutexWait(stage_, kStarting, base::kNsPerSecond);
  return refusal_;
}

bool HeapSession::RequestWalk(const wire::WalkHeap& request, int socket) {
  if (!settings_.will_walk || walk_) return false;
  walk_ = request;
  walk_socket_ = GuardedFd(socket);
  shared_.walk_progress_ns.store(base::MonotonicNs());
  walk_wanted_.store(true);
  RingBell();
  return true;
}

void HeapSession::AddAllocation(const SampledObject& object, wire::AllocationRecord record,
                                std::string_view frames) {
  LiveObjects::Entry* arrival = Arrive(object, record.time_ns);
  record.size = object.size;
  record.weight = object.weight;
  record.object = arrival != nullptr ? last_object_ + 1 : 0;
  record.collections_before = object.collections_before;
  if (!output_.Write(record, frames)) {
    dropped_weight_ += object.weight;
  } else if (arrival != nullptr) {
    arrival->object.id = ++last_object_;
  }
}

void HeapSession::DropAllocation(const SampledObject& object) {
  Arrive(object, 0);
  dropped_weight_ += object.weight;
}

LiveObjects::Entry* HeapSession::Arrive(const SampledObject& object, uint64_t time_ns) {
  if (object.handle == ObjectHandle::kNone) return nullptr;
  const uint64_t random = base::Hash(time_ns, last_object_);
  if (!arrivals_.Push({.object = {0, object.handle},
                       .priority = LiveObjects::DrawPriority(object.weight, random),
                       .collections_before = object.collections_before})) {
    output_.names().Note("Some sampled objects could not be followed, so live sizes are too low.");
    return nullptr;
  }
  if (arrivals_.size() == kManyArrivals) RingBell();
  return arrivals_.end() - 1;
}

void HeapSession::EndBatch() {
  if (settings_.interval_bytes == 0) return;
  if (const uint64_t dropped = dropped_weight_ + DroppedAllocationWeight(); dropped != 0) {
    output_.WriteIfRoom(wire::DroppedAllocationsRecord{dropped});
  }
}

void HeapSession::Finish() {
  if (!thread_) return;
  CloseAllocationGate();
  SetStage(kEnding);
  RingBell();
  pthread_join(*thread_, nullptr);
  thread_.reset();
}

void HeapSession::Run() {
  auto watcher = runtime_.NewHeapWatcher(settings_, *this);
  const std::string_view why = watcher == nullptr ? "it has no memory to spare" : watcher->Start();
  if (!why.empty()) refusal_ = wire::Refusal::Of(why);
  SetStage(kWatching);
  if (why.empty()) Watch(*watcher);
  if (shared_.runtime_gone.load()) [[maybe_unused]]
    const HeapWatcher* left = watcher.release();
}

void HeapSession::Watch(HeapWatcher& watcher) {
  LiveObjects objects(watcher);
  ThreadCost cost;
  g_following.store(settings_.follow);
  for (bool last = false; !last;) {
    base::FutexWait(g_bell, 0, kSweepPeriodNs);
    g_bell.store(0);
    last = stage_.load() == kEnding;
    if (!last && walk_wanted_.exchange(false)) Walk(watcher, objects);
    const uint32_t asked = g_sweeps_asked.load();
    const bool awaited = asked != g_sweeps_done.load();
    Sweep(watcher, objects, last || awaited);
    cost.ChargeTo(Rate::kAllocations);
    g_sweeps_done.store(asked);
    if (awaited) base::FutexWakeAll(g_sweeps_done);
  }
  g_following.store(false);
  if (shared_.runtime_gone.load()) objects.Abandon();
}

void HeapSession::Sweep(HeapWatcher& watcher, LiveObjects& objects, bool look_at_all) {
  if (shared_.runtime_gone.load()) return;
  const HeapWatcher::State state = watcher.Poll();
  if (!settings_.follow) return;
  base::Array<LiveObjects::Entry> arrivals(2 * LiveObjects::kMostFollowed);
  {
    const base::Mutex::Lock lock(output_.mutex());
    arrivals.Swap(arrivals_);
  }
  objects.Sweep(arrivals.view(), state.collections, look_at_all);
  Publish(objects, state);
}

// A sweep's record vouches for every object without a fate, so it waits until all are written.
void HeapSession::Publish(LiveObjects& objects, const HeapWatcher::State& state) {
  constexpr size_t kFatesPerRecord = 2048;
  const uint64_t now_ns = base::UnixNs();
  const base::Mutex::Lock lock(output_.mutex());
  for (auto& fates = objects.fates(); !fates.empty();) {
    const auto last = fates.view().last(std::min(fates.size(), kFatesPerRecord));
    if (!output_.Write(wire::FatesRecord{now_ns}, BytesOfItems(last))) return;
    fates.Truncate(fates.size() - last.size());
  }
  if (objects.lost_fates()) {
    output_.names().Note("The deaths of some objects were lost, so live sizes are too high.");
  }
  (void)output_.Write(wire::SweepRecord{now_ns, objects.last_object(), objects.least_weight(),
                                        state.heap_bytes, state.collections});
  output_.Announce();
}

void HeapSession::Walk(HeapWatcher& watcher, LiveObjects& objects) {
  CloseAllocationGate();
  g_handler.lanes.AwaitDrain(5 * base::kNsPerSecond);
  Sweep(watcher, objects, false);

  HeapStream stream(std::exchange(walk_socket_, {}), shared_.walk_progress_ns);
  base::Array<FollowedObject> followed(objects.entries().size());
  if (shared_.runtime_gone.load()) {
    stream.Fail("it exited without shutting its runtime down; give a -d that ends before it does");
  } else if (walk_ && followed.Resize(objects.entries().size())) {
    std::ranges::transform(objects.entries(), followed.begin(), &LiveObjects::Entry::object);
    watcher.WalkHeap(stream, followed.view(), walk_->max_heap_bytes);
  } else {
    stream.Fail("it has no memory to spare");
  }
  Sweep(watcher, objects, true);
}

void HeapSession::SetStage(Stage stage) {
  stage_.store(stage);
  base::FutexWakeAll(stage_);
}

void HeapSession::Note(std::string_view sentence) {
  const base::Mutex::Lock lock(output_.mutex());
  output_.names().Note(sentence);
}

void HeapSession::AddCollection(const wire::CollectionRecord& collection) {
  const base::Mutex::Lock lock(output_.mutex());
  if (!output_.Write(collection))
    output_.names().Note("The figures of some collections were lost.");
}

}  // namespace hotwick::agent
