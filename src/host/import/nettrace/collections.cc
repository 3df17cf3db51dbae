#include "host/import/nettrace/collections.h"

#include <algorithm>
#include <array>
#include <optional>

#include "host/import/nettrace/cursor.h"
#include "wire/dotnet_words.h"

namespace hotwick::imports::nettrace {
namespace {

using recording::EventKind;
using recording::TimedEvent;
using wire::kNotKnown;
using wire::dotnet::WordFor;
using Step = Collections::Step;

constexpr size_t kMaxSteps = 20'000'000;
// Events number these otherwise than the profiler's callbacks do.
constexpr auto kSuspendReasons =
    std::to_array<std::string_view>({"other", "GC", "unload", "ReJIT", "shutdown", "debugger",
                                     "GC preparation", "debugger", "profiler"});

// Each generation has its size, and what was promoted. The pinned heap's came later, at the end.
uint64_t HeapBytesIn(Cursor fields) {
  constexpr int kFirstGenerations = 4;
  constexpr size_t kBytesBetween = 30;
  uint64_t bytes = 0;
  for (int generation = 0; generation < kFirstGenerations; ++generation) {
    bytes += fields.Read<uint64_t>();
    fields.Read<uint64_t>();
  }
  fields.Bytes(kBytesBetween - sizeof(uint16_t));
  fields.ReadOr<uint16_t>(0);
  return bytes + fields.ReadOr<uint64_t>(0);
}

// Of one process. It takes the steps in the order of time.
class Timeline {
 public:
  Timeline(Builder& builder, uint32_t thread) : builder_(builder), thread_(thread) {}

  void Add(const Step& step) {
    // Several threads may ask to stop the program at once, and then do so in turn.
    if (step.kind == Kind::kSuspending) requests_[step.tid] = step;
    if (step.kind == Kind::kSuspended) OnSuspended(step);
    if (step.kind == Kind::kGcStart && pause_) OnStart(step);
    if (step.kind == Kind::kGcEnd) OnEnd(step);
    if (step.kind == Kind::kHeapSizes) OnSizes(step);
    if (step.kind == Kind::kResuming && pause_) OnResuming(step.time_ns);
  }

  void Finish() {
    for (const Collection& one : collections_) {
      if (one.end_ns == 0) continue;
      builder_.Add(TimedEvent{.kind = EventKind::kGc,
                              .time_ns = one.start.time_ns,
                              .duration_ns = one.end_ns - one.start.time_ns,
                              .thread = thread_,
                              .numbers = {one.pause_ns, kNotKnown, one.heap_bytes}},
                   {one.start.in_background ? "background" : "blocking",
                    WordFor(one.start.cause, wire::dotnet::kGcCauses),
                    WordFor(one.start.generation, wire::dotnet::kGenerations)});
    }
  }

 private:
  struct Collection {
    Step start;
    uint64_t end_ns = 0;
    uint64_t pause_ns = 0;
    uint64_t heap_bytes = kNotKnown;
  };

  void OnSuspended(const Step& step) {
    const auto request = requests_.extract(step.tid);
    pause_ = request ? std::optional(request.mapped()) : std::nullopt;
    suspended_ns_ = step.time_ns;
    blocking_.reset();
  }

  // As the agent has it, a collection begins with its pause.
  void OnStart(Step step) {
    if (!blocking_ && pause_) step.time_ns = pause_->time_ns;
    (step.in_background ? background_ : blocking_) = collections_.size();
    collections_.push_back({step});
  }

  void OnEnd(const Step& step) {
    ended_.reset();
    for (const std::optional<size_t>& index : {blocking_, background_}) {
      if (index && collections_[*index].start.value == step.value) ended_ = index;
    }
    if (!ended_) return;
    Collection& collection = collections_[*ended_];
    collection.end_ns = step.time_ns;
    // It could not go to the background after all.
    if (pause_ && !blocking_ && collection.start.time_ns >= pause_->time_ns) {
      collection.start.in_background = false;
      blocking_.swap(background_);
    }
  }

  void OnSizes(const Step& step) {
    if (ended_) collections_[*ended_].heap_bytes = step.value;
    builder_.Add(TimedEvent{.kind = EventKind::kCounter,
                            .time_ns = step.time_ns,
                            .thread = thread_,
                            .numbers = {step.value, kNotKnown, kNotKnown}},
                 {"heap_bytes"});
  }

  void OnResuming(uint64_t now_ns) {
    const Step pause = pause_.value_or(Step{});
    const std::string_view reason = WordFor(static_cast<uint32_t>(pause.value), kSuspendReasons);
    if (blocking_) {
      Collection& collection = collections_[*blocking_];
      collection.end_ns = now_ns;
      collection.pause_ns = now_ns - collection.start.time_ns;
    } else if (background_ && reason.starts_with("GC")) {
      Collection& collection = collections_[*background_];
      if (collection.end_ns == 0 || collection.end_ns >= pause.time_ns) {
        collection.pause_ns += now_ns - pause.time_ns;
      }
    }
    builder_.Add(TimedEvent{.kind = EventKind::kPause,
                            .time_ns = pause.time_ns,
                            .duration_ns = now_ns - pause.time_ns,
                            .thread = thread_,
                            .numbers = {suspended_ns_ - pause.time_ns, kNotKnown, kNotKnown}},
                 {reason});
    pause_.reset();
    blocking_.reset();
  }

  Builder& builder_;
  uint32_t thread_;
  std::map<uint32_t, Step> requests_;  // By tid.
  std::optional<Step> pause_;          // The request that has stopped the program.
  uint64_t suspended_ns_ = 0;
  std::vector<Collection> collections_;
  // Indexes of the one in this pause, the last in the background, and the last that ended.
  std::optional<size_t> blocking_;
  std::optional<size_t> background_;
  std::optional<size_t> ended_;
};

}  // namespace

void Collections::Add(const Event& event, uint32_t thread) {
  constexpr uint32_t kBackground = 1;
  Cursor fields(event.payload);
  Step step{event.time_ns, event.kind, event.thread.tid};
  if (event.kind == Kind::kHeapSizes) {
    step.value = HeapBytesIn(fields);
  } else if (event.kind != Kind::kSuspended && event.kind != Kind::kResuming) {
    step.value = fields.Read<uint32_t>();
  }
  if (event.kind == Kind::kGcStart) {
    step.generation = fields.Read<uint32_t>();
    step.cause = fields.Read<uint32_t>();
    step.in_background = fields.Read<uint32_t>() == kBackground;
  }
  steps_[thread].push_back(step);
  ++size_;
}

bool Collections::full() const { return size_ > kMaxSteps; }

void Collections::Finish(Builder& builder) {
  for (auto& [thread, steps] : steps_) {
    std::ranges::stable_sort(steps, {}, &Step::time_ns);
    Timeline timeline(builder, thread);
    for (const Step& step : steps) timeline.Add(step);
    timeline.Finish();
  }
}

}  // namespace hotwick::imports::nettrace
