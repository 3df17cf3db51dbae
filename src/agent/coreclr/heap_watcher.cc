#include "agent/coreclr/heap_watcher.h"

#include <utility>

#include "agent/core/allocation_gate.h"
#include "agent/coreclr/sampled_type.h"
#include "base/clock.h"
#include "wire/messages.h"

namespace hotwick::agent::coreclr {
namespace {

// None of these changes how the heap is collected.
constexpr EventMask kFollowingEvents{info::kMonitorSuspends, info::kHighBasicGc};

// Large and pinned objects are born old, and only a full collection looks at them. Their handles
// are tagged with how many of those had started, as far as that fits.
uint16_t OldBirthTag(uint32_t full_collections) { return 0x8000 | (full_collections & 0x7fff); }

}  // namespace

ManagedHeapWatcher::ManagedHeapWatcher(const Process& process, const HeapSettings& settings,
                                       HeapReport& report)
    : process_(process),
      settings_(settings),
      report_(report),
      weigher_(base::UnixNs()),
      handles_(process.pipe),
      session_(process.pipe) {
  if (settings.gc_detail) detail_.emplace(process.pipe, handles_);
}

ManagedHeapWatcher::~ManagedHeapWatcher() {
  session_.Stop();
  handles_.DestroyWaiting(60 * base::kNsPerSecond);  // Longer than any collection.
  process_.collections.Empty();
  process_.pipe.Disable(kFollowingEvents);
  process_.pipe.Disable(kGcDetailEvents);
  if (detail_) detail_->ReportComparison(report_);
}

std::string_view ManagedHeapWatcher::Start() {
  if (detail_ && !process_.pipe.IsEnabled(kGcDetailEvents)) {
    return "--gc-detail needs the runtime's one main profiler slot, which another tool has; unset "
           "CORECLR_ENABLE_PROFILING, or leave out --gc-detail";
  }
  if (settings_.follow &&
      !(process_.collections.Fill(*this) && process_.pipe.Enable(kFollowingEvents))) {
    return "its runtime does not report collections; try -e alloc";
  }
  const bool started =
      has_random_samples()
          ? session_.Start(kAllocationSampledKeyword, EventSession::Level::kInformational, *this)
          : session_.Start(kAllocationTickKeyword, EventSession::Level::kVerbose, *this);
  if (!started) {
    return "its runtime would not start an EventPipe session; end other traces of it and try again";
  }
  if (settings_.will_walk) exit_watch_ = ExitWatch::Start(process_.pipe);
  NoteLimits();
  return {};
}

void ManagedHeapWatcher::NoteLimits() {
  if (detail_) {
    report_.Note(
        "--gc-detail has turned background collection off, and makes each collection slower.");
  }
  if (settings_.interval_bytes < kRuntimeIntervalBytes) {
    report_.Note(
        ".NET reports an allocation about every 100 KB, so that is the interval of the samples.");
  }
  if (!has_random_samples()) {
    report_.Note(
        "Before .NET 10 an allocation is reported after every 100 KB, not at random: where a "
        "program repeats a fixed pattern of objects under that size, some of its sites can get "
        "the bytes of others. Objects of tens of KB can be misjudged by several percent.");
  }
}

void ManagedHeapWatcher::OnEvent(const Event& event) {
  const auto allocation =
      has_random_samples() ? ParseAllocationSampled(event) : ParseAllocationTick(event);
  if (!allocation) return;
  const AllocationTicket ticket;
  const uint64_t weight = ticket ? weigher_.Weigh(*allocation, ticket.interval_bytes()) : 0;
  if (weight == 0) return;

  SampledObject object{.size = allocation->size, .weight = weight};
  if (ticket.follows()) {
    // No collection can start until this thread has finished the object.
    object.collections_before = count_.started();
    const uintptr_t address = allocation->address;
    const uint16_t tag = allocation->heap != 0 ? OldBirthTag(count_.full_started()) : 0;
    object.handle = detail_ ? detail_->Create(address) : handles_.Create(address, tag);
    if (object.handle == ObjectHandle::kNone) lost_objects_ = true;
  }
  const auto type = SampledType::Of(allocation->type, base::UnixNs(), allocation->type_name);
  if (!ticket.Record(object, wire::BytesOf(type)) && object.handle != ObjectHandle::kNone) {
    detail_ ? detail_->Destroy(object.handle) : handles_.Destroy(object.handle);
  }
}

void ManagedHeapWatcher::OnCollectionStarted(Generations collected) {
  count_.Started(collected);
  if (detail_) detail_->OnStarted(collected);
}

void ManagedHeapWatcher::OnSurvivors(const Survivors& survivors) {
  if (detail_) detail_->OnSurvivors(survivors);
}

void ManagedHeapWatcher::OnCollectionFinished() {
  if (detail_) detail_->OnFinished();
  count_.Finished();
}

HeapWatcher::State ManagedHeapWatcher::Poll() {
  if (lost_objects_) {
    report_.Note("Some sampled objects could not be followed, so live sizes are too low.");
  }
  handles_.DestroyWaiting(base::kNsPerSecond / 2);
  full_at_last_poll_ = std::exchange(full_at_poll_, count_.full_finished());
  const uint32_t collections = count_.finished();
  if (detail_) detail_->ReportCollections(report_);
  // The runtime keeps its bounds only while someone listens, so older ones are stale.
  if (collections != 0) bounds_.Read(process_.pipe.info());
  return {collections, bounds_.used_bytes()};
}

uintptr_t ManagedHeapWatcher::AddressOf(ObjectHandle handle) {
  return detail_ ? detail_->AddressOf(handle) : handles_.AddressOf(handle);
}

bool ManagedHeapWatcher::IsAlive(ObjectHandle handle, wire::ObjectFate& fate) {
  if (detail_) return detail_->IsAlive(handle, fate);
  if (handles_.AddressOf(handle) != 0) return true;
  // It has survived nothing if no full collection had begun and finished since its birth.
  const uint16_t tag = WeakHandles::TagOf(handle);
  if (tag == OldBirthTag(full_at_last_poll_) || tag == OldBirthTag(full_at_last_poll_ + 1)) {
    fate.survived = 0;
  }
  return false;
}

void ManagedHeapWatcher::Release(ObjectHandle handle) {
  detail_ ? detail_->DestroyLater(handle) : handles_.DestroyLater(handle);
}

void ManagedHeapWatcher::WalkHeap(HeapStream& stream, std::span<const FollowedObject> objects,
                                  uint64_t max_heap_bytes) {
  // The walk's session would get this one's events too.
  session_.Stop();
  WalkManagedHeap({process_.runtime_major, process_.pipe, process_.threads, *this, objects,
                   Poll().heap_bytes, max_heap_bytes},
                  stream);
}

}  // namespace hotwick::agent::coreclr
