#include "agent/hotspot/gc_pauses.h"

#include <utility>

#include "agent/hotspot/class_lifetimes.h"
#include "base/clock.h"

namespace hotwick::hotspot {
namespace {

// A cause's counter has 80 bytes, and no cause is nearly so long.
constexpr size_t kMarkIndex = 78;

uint64_t ValueOf(const volatile uint64_t* counter) { return counter == nullptr ? 0 : *counter; }

volatile char* FindText(const VmTables& tables, std::string_view name) {
  const std::string_view room = FindCounterBytes(tables, name);
  return room.size() > kMarkIndex ? const_cast<char*>(room.data()) : nullptr;
}

bool ShenandoahHasGenerations(const Jvm& jvm) {
  const auto flag = jvm.tables.BooleanFlag("ShenandoahGCMode");
  const char* mode = flag ? *reinterpret_cast<const char* const*>(flag->value) : nullptr;
  return mode != nullptr && std::string_view(mode) == "generational";
}

}  // namespace

GcPauses::GcPauses(const Jvm& jvm)
    : setup_{.collector = CollectorOf(jvm), .has_generations = ShenandoahHasGenerations(jvm)},
      heap_(jvm, setup_.collector),
      stopping_is_apart_(jvm.java_version >= 13),
      safepoints_(FindCounter(jvm.tables, "sun.rt.safepoints")),
      safepoint_ns_(FindCounter(jvm.tables, "sun.rt.safepointTime")),
      stopping_ns_(FindCounter(jvm.tables, "sun.rt.safepointSyncTime")),
      cause_(FindText(jvm.tables, "sun.gc.cause")),
      last_cause_(FindText(jvm.tables, "sun.gc.lastCause")) {
  for (size_t index = 0; index < pause_counts_.size(); ++index) {
    base::Text<48> name;
    name.Append("sun.gc.collector.").AppendNumber(index).Append(".invocations");
    pause_counts_[index] = FindCounter(jvm.tables, name.view());
  }
  setup_.has_counters = cause_ != nullptr;
  setup_.counts_remarks = pause_counts_[2] != nullptr;
  const auto heap = jvm.tables.StaticAddress("Universe", "_collectedHeap");
  const auto cycles = jvm.tables.Offset("CollectedHeap", "_total_collections");
  if (heap && cycles) {
    // The count of full cycles, which the tables leave out, is the next field.
    cycle_counts_ =
        reinterpret_cast<const uint32_t*>(*reinterpret_cast<const uintptr_t*>(*heap) + *cycles);
  }
}

void GcPauses::Restart() {
  counts_ = ReadCounts();
  open_since_ns_ = 0;
  taken_.store(added_.load());
  MarkCause(true);
}

void GcPauses::OnStart() {
  open_ = {.start_ns = base::UnixNs(), .heap_before = heap_.Bytes(), .safepoints = Safepoints()};
  open_since_ns_ = base::MonotonicNs();
}

void GcPauses::OnFinish() {
  const Counts before = std::exchange(counts_, ReadCounts());
  const bool cause_is_new = MarkCause(true);
  if (open_since_ns_ == 0) return;
  open_.end_ns = open_.start_ns + base::MonotonicNs() - std::exchange(open_since_ns_, 0);
  open_.heap_after = heap_.Bytes();
  for (size_t index = 0; index < open_.counted.size(); ++index) {
    open_.counted[index] = counts_.pauses[index] != before.pauses[index];
  }
  open_.begins_cycle =
      setup_.collector == Collector::kShenandoah ? cause_is_new : counts_.cycles != before.cycles;
  // The field is believed only while it counts as that one must: some of all the cycles.
  const uint32_t new_full_cycles = counts_.full_cycles - before.full_cycles;
  open_.begins_full_cycle = new_full_cycles != 0 && counts_.full_cycles <= counts_.cycles &&
                            new_full_cycles <= counts_.cycles - before.cycles;
  open_.cause = Read(cause_);
  open_.last_cause = Read(last_cause_);

  const uint64_t added = added_.load();
  if (added - taken_.load() == queue_.size()) return agent::CountDropped(wire::EventKind::kGc, 1);
  queue_[added % queue_.size()] = open_;
  added_.store(added + 1);
}

std::optional<GcPause> GcPauses::Take() {
  if (empty()) return std::nullopt;
  const GcPause pause = queue_[taken_.load() % queue_.size()];
  ++taken_;
  return pause;
}

SafepointTotals GcPauses::Safepoints() const {
  const uint64_t stopping_ns = ValueOf(stopping_ns_);
  return {ValueOf(safepoints_), ValueOf(safepoint_ns_) + (stopping_is_apart_ ? stopping_ns : 0),
          stopping_ns};
}

GcCause GcPauses::Read(const volatile char* counter) {
  GcCause cause;
  for (size_t index = 0; counter != nullptr && index < kMarkIndex; ++index) {
    const char letter = counter[index];
    if (letter == '\0') break;
    cause.Append(letter);
  }
  return cause.view() == "No GC" ? GcCause() : cause;
}

GcPauses::Counts GcPauses::ReadCounts() const {
  Counts counts{{ValueOf(pause_counts_[0]), ValueOf(pause_counts_[1]), ValueOf(pause_counts_[2])}};
  if (cycle_counts_ != nullptr) {
    counts.cycles = cycle_counts_[0];
    counts.full_cycles = cycle_counts_[1];
  }
  return counts;
}

// Shenandoah does not count its cycles, and two in a row may have one cause. But to set a cause is
// to clear the unused bytes behind it, which no reader looks at. Returns whether that has happened.
bool GcPauses::MarkCause(bool marked) {
  if (setup_.collector != Collector::kShenandoah || cause_ == nullptr) return false;
  const bool cleared = cause_[kMarkIndex] == '\0';
  cause_[kMarkIndex] = marked ? '\1' : '\0';
  return cleared;
}

}  // namespace hotwick::hotspot
