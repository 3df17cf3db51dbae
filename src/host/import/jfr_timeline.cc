// The part of EventReader that reads what the runtime itself does.

#include <algorithm>
#include <array>
#include <string>

#include "host/import/jfr_events.h"

namespace hotwick::imports::jfr {
namespace {

using recording::EventKind;
using recording::TimedEvent;

// JFR's name for a collection tells both the collector and the generation.
struct Collector {
  std::string_view theirs;
  std::string_view name;
  std::string_view collected;
};

constexpr auto kCollectors = std::to_array<Collector>({
    {"G1New", "G1", "young"},
    {"G1Old", "G1", "old"},
    {"G1Full", "G1", "full"},
    {"DefNew", "Serial", "young"},
    {"SerialOld", "Serial", "full"},
    {"ParallelScavenge", "Parallel", "young"},
    {"ParallelOld", "Parallel", "full"},
    {"ParNew", "CMS", "young"},
    {"ConcurrentMarkSweep", "CMS", "old"},
    {"Z", "ZGC", "full"},
    {"ZGC Minor", "ZGC", "young"},
    {"ZGC Major", "ZGC", "full"},
});

}  // namespace

bool EventReader::ReadRuntime(Kind kind, const Record& event) {
  switch (kind) {
    case Kind::kGc:
      ReadGc(event);
      return true;
    case Kind::kGeneration:
      return true;  // The collection's name has told it.
    case Kind::kGcPause:
      Add(Begin(EventKind::kPause, event), {"GC"});
      return true;
    case Kind::kOperation: {
      if (event[Key::kSafepoint] == 0) return false;
      const TimedEvent pause = Begin(EventKind::kPause, event);
      if (!survey_.OverlapsGcPause(pause.time_ns, pause.duration_ns)) {
        Add(pause, {chunk_.Text(event, Key::kName)});
      }
      return true;
    }
    case Kind::kCompilation:
      if (event.field(Key::kSucceeded) != nullptr && event[Key::kSucceeded] == 0) return false;
      ReadCompilation(event);
      return true;
    case Kind::kThreadStart:
    case Kind::kThreadEnd: {
      TimedEvent timed = Begin(
          kind == Kind::kThreadStart ? EventKind::kThreadStart : EventKind::kThreadEnd, event);
      timed.thread = names_.Thread(event, Key::kSubject);
      Add(timed, {builder_.recording().threads[timed.thread].name});
      return true;
    }
    case Kind::kClassLoad:
    case Kind::kClassUnload:
      Add(Begin(kind == Kind::kClassLoad ? EventKind::kClassLoad : EventKind::kClassUnload, event),
          {names_.ClassName(event)});
      return true;
    case Kind::kHeap:
      // Alone, as async-profiler writes them, they would make a timeline of "0 collections".
      if (sampling_.writer == Writer::kAsyncProfiler) return false;
      AddCounter(event, "heap_bytes", event[Key::kSize]);
      return true;
    case Kind::kResidentSize:
      AddCounter(event, "rss_bytes", event[Key::kSize]);
      return true;
    case Kind::kThrottling:
      AddCounter(event, "throttled_ns", event[Key::kValue]);
      return true;
    default:
      return false;
  }
}

void EventReader::ReadGc(const Record& event) {
  TimedEvent gc = Begin(EventKind::kGc, event);
  const HeapSizes heap = survey_.HeapAround(event[Key::kId]);
  gc.numbers = {std::min(chunk_.DurationNs(event[Key::kPauses]), gc.duration_ns), heap.before,
                heap.after};
  const std::string name = chunk_.Text(event, Key::kName);
  const std::string collected = chunk_.Text(event, Key::kCollected);
  const auto* known = std::ranges::find(kCollectors, name, &Collector::theirs);
  const Collector collector = known == kCollectors.end() ? Collector{{}, name, collected} : *known;
  Add(gc, {collector.name, chunk_.Text(event, Key::kCause), collector.collected});
}

void EventReader::ReadCompilation(const Record& event) {
  constexpr uint64_t kTopLevel = 4;
  TimedEvent compile = Begin(EventKind::kCompile, event);
  compile.numbers[0] = event[Key::kSize];
  std::string tier = chunk_.Text(event, Key::kName);
  if (tier == "jvmci") tier = "Graal";
  if (tier.empty() || tier == "c1" || tier == "c2") {
    tier = event[Key::kLevel] == kTopLevel ? "C2" : "C1";
  }
  if (event[Key::kOsr] != 0 && !tier.ends_with("OSR")) tier += " OSR";
  Add(compile, {names_.MethodName(event), tier});
}

void EventReader::AddCounter(const Record& event, std::string_view name, uint64_t value) {
  if (static_cast<int64_t>(value) < 0) return;  // The JVM could not read it.
  TimedEvent counter = Begin(EventKind::kCounter, event);
  counter.numbers[0] = value;
  Add(counter, {name});
}

}  // namespace hotwick::imports::jfr
