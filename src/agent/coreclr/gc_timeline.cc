#include "agent/coreclr/gc_timeline.h"

#include <algorithm>
#include <array>

#include "agent/coreclr/event_fields.h"
#include "wire/dotnet_words.h"

namespace hotwick::agent::coreclr {
namespace {

using wire::dotnet::kGcCauses;
using wire::dotnet::kGenerations;
using wire::dotnet::WordFor;

enum EventId : uint8_t {
  kStart = 1,
  kEnd = 2,
  kDynamic = 39,
  kHeapHistory = 204,
  kGlobalHistory = 205
};
enum SuspendReason : uint8_t { kForGc = 1, kForGcPreparation = 7 };

constexpr auto kSuspendReasons =
    std::to_array<std::string_view>({"other", "GC", "unload", "", "shutdown", "", "debugger",
                                     "GC preparation", "ReJIT", "profiler"});

// The clock may be set back.
uint64_t Between(uint64_t start_ns, uint64_t end_ns) {
  return std::max(start_ns, end_ns) - start_ns;
}

struct GenerationSize {
  uint64_t bytes;
  uint64_t in_free_lists;
  uint64_t in_gaps;

  uint64_t used() const { return bytes - std::min(bytes, in_free_lists + in_gaps); }
};

}  // namespace

void GcTimeline::OnSuspending(uint32_t reason, uint64_t now_ns) {
  const base::Mutex::Lock lock(mutex_);
  EndBackground();
  suspensions_ = (suspensions_ + 1) | 1;
  reason_ = reason;
  suspending_ns_ = suspended_ns_ = unclaimed_ns_ = now_ns;
}

void GcTimeline::OnSuspended(uint64_t now_ns) {
  const base::Mutex::Lock lock(mutex_);
  suspended_ns_ = now_ns;
}

void GcTimeline::OnResuming(uint64_t now_ns) {
  const base::Mutex::Lock lock(mutex_);
  suspensions_ = (suspensions_ | 1) + 1;
  if (suspending_ns_ == 0) return;
  // A collection that precedes a background one, in its first pause, keeps only its own time.
  if (!background_ || background_->start_ns < suspending_ns_) EndBlocking(now_ns);
  if (blocking_) EndBlocking(std::max(blocking_->end_ns, unclaimed_ns_));
  if (background_ && (reason_ == kForGc || reason_ == kForGcPreparation)) {
    background_->pause_ns += Between(unclaimed_ns_, now_ns);
  }
  output_({.kind = wire::EventKind::kPause,
           .time_ns = suspending_ns_,
           .duration_ns = Between(suspending_ns_, now_ns),
           .tid = wire::kNoThread,
           .texts = {WordFor(reason_, kSuspendReasons)},
           .numbers = {Between(suspending_ns_, suspended_ns_), wire::kNotKnown, wire::kNotKnown}});
  suspending_ns_ = 0;
}

void GcTimeline::OnEvent(const Event& event, uint64_t now_ns) {
  const base::Mutex::Lock lock(mutex_);
  if (event.id == kStart) OnStart(event.payload, now_ns);
  if (event.id == kEnd) OnEnd(EventFields(event.payload).Read<uint32_t>(), now_ns);
  if (event.id == kGlobalHistory) OnGlobalHistory(event.payload);
  if (event.id == kHeapHistory) OnHeapHistory(event.payload);
  if (event.id == kDynamic) OnDynamicEvent(event.payload);
}

void GcTimeline::OnStart(std::string_view payload, uint64_t now_ns) {
  constexpr uint32_t kBackground = 1;
  struct Start {
    uint32_t number;
    uint32_t generation;
    uint32_t reason;
    uint32_t kind;
  };
  // Its pause began before we listened.
  if (suspending_ns_ == 0) return;
  const auto start = EventFields(payload).Read<Start>();
  // One pause can hold two.
  EndBlocking(now_ns);
  (start.kind == kBackground ? background_ : blocking_) =
      Collection{start.number, start.generation, start.reason, unclaimed_ns_};
}

void GcTimeline::OnEnd(uint32_t number, uint64_t now_ns) {
  if (blocking_ && blocking_->number == number) blocking_->end_ns = now_ns;
  if (!background_ || background_->number != number) return;
  background_->end_ns = now_ns;
  // It could not go to the background after all.
  if (suspending_ns_ != 0 && background_->start_ns >= suspending_ns_ && !blocking_) {
    return blocking_.swap(background_);
  }
  if (background_->has_sizes) EndBackground();
}

void GcTimeline::EndBackground() {
  if (!background_ || background_->end_ns == 0) return;
  Write("background", *background_);
  background_.reset();
}

void GcTimeline::EndBlocking(uint64_t now_ns) {
  if (!blocking_) return;
  blocking_->end_ns = unclaimed_ns_ = now_ns;
  blocking_->pause_ns = Between(blocking_->start_ns, now_ns);
  Write("blocking", *blocking_);
  blocking_.reset();
}

void GcTimeline::OnGlobalHistory(std::string_view payload) {
  EventFields fields(payload);
  fields.Read<uint64_t>();  // The next budget.
  heaps_to_come_ = fields.Read<uint32_t>();
}

// One follows for each heap: before the collection's end, or just after that of a server's
// background collection.
void GcTimeline::OnHeapHistory(std::string_view payload) {
  constexpr size_t kBytesBeforeCount = 82;
  struct Generation {
    GenerationSize before;
    GenerationSize after;
    std::array<uint64_t, 4> unused;
  };
  auto& collection = blocking_ && blocking_->end_ns == 0 ? blocking_ : background_;
  if (!collection || heaps_to_come_ == 0) return;
  EventFields fields(base::Tail(payload, kBytesBeforeCount));
  for (auto count = fields.Read<uint32_t>(); count > 0 && fields.whole(); --count) {
    const auto generation = fields.Read<Generation>();
    collection->bytes_before += generation.before.used();
    collection->bytes_after += generation.after.used();
  }
  if (--heaps_to_come_ > 0) return;
  collection->has_sizes = fields.whole();
  EndBackground();
}

void GcTimeline::OnDynamicEvent(std::string_view payload) {
  constexpr std::u16string_view kName = u"CommittedUsage";
  EventFields fields(payload);
  if (fields.ReadText() != std::string_view(reinterpret_cast<const char*>(kName.data()),
                                            kName.size() * sizeof(char16_t))) {
    return;
  }
  fields.Read<uint32_t>();  // The size of the rest.
  fields.Read<uint16_t>();  // Its version.
  // In use, about to be given back, free in the heaps, free outside them, and the bookkeeping.
  uint64_t bytes = 0;
  for (const uint64_t part : fields.Read<std::array<uint64_t, 5>>()) bytes += part;
  if (fields.whole()) committed_bytes_ = bytes;
}

void GcTimeline::Write(std::string_view name, const Collection& collection) {
  if (collection.has_sizes) heap_bytes_ = collection.bytes_after;
  output_({.kind = wire::EventKind::kGc,
           .time_ns = collection.start_ns,
           .duration_ns = Between(collection.start_ns, collection.end_ns),
           .tid = wire::kNoThread,
           .texts = {name, WordFor(collection.reason, kGcCauses),
                     WordFor(collection.generation, kGenerations)},
           .numbers = {collection.pause_ns,
                       collection.has_sizes ? collection.bytes_before : wire::kNotKnown,
                       collection.has_sizes ? collection.bytes_after : wire::kNotKnown}});
}

}  // namespace hotwick::agent::coreclr
