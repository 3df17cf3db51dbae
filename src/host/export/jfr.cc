#include "host/export/jfr.h"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "host/export/jfr_pools.h"

namespace hotwick::exports {
namespace jfr {
namespace {

using recording::EventKind;
using recording::Recording;
using recording::TimedEvent;

constexpr size_t kHeaderSize = 68;
using base::kNsPerMs;
constexpr uint64_t kNoValue = uint64_t{1} << 63;  // As the JDK writes a time that it lacks.

uint64_t OrZero(uint64_t number) { return number == wire::kNotKnown ? 0 : number; }

// The events of one process. Ticks are nanoseconds since `range` began.
class ChunkWriter {
 public:
  ChunkWriter(const Recording& recording, analysis::TimeRange range, uint64_t& last_key)
      : recording_(recording), range_(range), pools_(recording, last_key) {}

  void Describe(const recording::Process& process, const analysis::EventSet& events) {
    const uint64_t start_ms = range_.from_ns / kNsPerMs;
    Begin(kJvmInformation, range_.from_ns).Text(process.runtime).Text(process.runtime_version);
    event_.Text("").Text("").Text(fmt::format("{}", fmt::join(process.command, " ")));
    End(event_.Number(process.attached ? kNoValue : start_ms).Number(process.pid));
    Begin(kActiveRecording, range_.from_ns).Number(1).Text("hotwick");
    End(event_.Number(start_ms).Number(range_.length_ns() / kNsPerMs));
    Set(kActiveRecording, "hotwick", recording_.settings.tool_version);
    for (const std::string& note : process.notes) Set(kActiveRecording, "note", note);
    const uint64_t interval_ns = recording_.settings.interval_ns;
    if (interval_ns == 0) return;
    // In the JDK's words, and in async-profiler's.
    Set(kExecutionSample, "enabled", events.cpu ? "true" : "false");
    Set(kExecutionSample, "period", fmt::format("{} ns", interval_ns));
    Set(kExecutionSample, "interval", std::to_string(interval_ns));
    if (!events.wall) return;
    Set(kWallClockSample, "period", fmt::format("{} ns", interval_ns));
    Set(kWallClockSample, "wall", std::to_string(interval_ns));
    // Only this state tells jfrconv that a sample is not of the wall clock.
    cpu_state_ = Pools::kDefaultState;
  }

  void Add(const recording::CpuSample& sample) {
    End(Place(Begin(kExecutionSample, sample.time_ns), sample).Number(cpu_state_), sample.weight);
  }

  void Add(const recording::Allocation& allocation) {
    const recording::Frame& leaf = recording_.frames[recording_.stacks[allocation.stack].frame];
    const bool typed = leaf.kind == recording::FrameKind::kType;
    Place(Begin(kAllocationSample, allocation.time_ns), allocation);
    End(event_.Number(pools_.Class(typed ? leaf.name : recording::kUnknownFrame))
            .Number(allocation.weight));
  }

  void Add(const TimedEvent& event) {
    switch (event.kind) {
      case EventKind::kWall:
        return AddWall(event);
      case EventKind::kLock:
        return AddLock(event);
      case EventKind::kException:
        Place(Begin(kExceptionThrow, event.time_ns).Number(0), event);
        event_.PooledText(pools_.String(Text(event, 1))).Number(pools_.Class(Text(event, 0)));
        return End(event_, event.weight);
      case EventKind::kGc:
        return AddGc(event);
      case EventKind::kPause:
        return AddPause(event);
      case EventKind::kCompile:
        Span(kCompilation, event).Number(pools_.Thread(event.thread)).Text(Text(event, 1));
        event_.Number(pools_.Method(Text(event, 0), true)).Number(1);
        return End(event_.Number(Text(event, 1).ends_with("OSR") ? 1 : 0)
                       .Number(OrZero(event.numbers[0])));
      case EventKind::kClassLoad:
      case EventKind::kClassUnload:
        Begin(event.kind == EventKind::kClassLoad ? kClassLoad : kClassUnload, event.time_ns);
        return End(event_.Number(pools_.Thread(event.thread)).Number(pools_.Class(Text(event, 0))));
      case EventKind::kThreadStart:
      case EventKind::kThreadEnd:
        Begin(event.kind == EventKind::kThreadStart ? kThreadStart : kThreadEnd, event.time_ns);
        return End(event_.Number(pools_.Thread(event.thread)).Number(pools_.Thread(event.thread)));
      default:
        return;
    }
  }

  // Mission Control takes chunks that start together for copies. So each starts `index` ns later.
  Status Write(uint64_t index, const Bytes& metadata, Output& output) const {
    if (repeated_bytes_ + events_.size() + pools_.size() > kMaxChunkSize) {
      return Fail(
          "as JFR, which has an event for each sample, a process is over the limit of 2 GB: export "
          "a part with --from, --to or -e, or use -f pprof");
    }
    const Bytes checkpoint = pools_.MakeCheckpoint();
    const uint64_t size =
        kHeaderSize + metadata.size() + checkpoint.size() + events_.size() + repeated_bytes_;
    Bytes header;
    header.Raw({"FLR\0", 4}).BigEndian(2, 2).BigEndian(0, 2);
    for (const uint64_t number :
         {size, kHeaderSize + metadata.size(), kHeaderSize, range_.from_ns + index,
          range_.length_ns(), index, 1000 * kNsPerMs}) {
      header.BigEndian(number, sizeof(number));
    }
    output.Append(header.BigEndian(1, 4).view());  // Its numbers are compressed.
    output.Append(metadata.view());
    output.Append(checkpoint.view());
    size_t written = 0;
    for (const auto& [offset, length, copies] : repeats_) {
      output.Append(events_.view().substr(written, offset - written));
      written = offset;
      for (uint64_t copy = 0; copy < copies && !output.failed(); ++copy) {
        output.Append(events_.view().substr(offset, length));
      }
    }
    output.Append(events_.view().substr(written));
    return {};
  }

 private:
  // An event that is written more than once.
  struct Repeat {
    size_t offset = 0;
    size_t length = 0;
    uint64_t copies = 0;
  };

  const std::string& Text(const TimedEvent& event, size_t slot) const {
    return recording_.texts[event.texts[slot]];
  }

  Bytes& Begin(Id type, uint64_t time_ns) {
    event_.Clear();
    return event_.Number(type).Number(time_ns - range_.from_ns);
  }
  Bytes& Span(Id type, const TimedEvent& event) {
    return Begin(type, event.time_ns).Number(event.duration_ns);
  }
  template <typename Event>
  Bytes& Place(Bytes& bytes, const Event& event) {
    return bytes.Number(pools_.Thread(event.thread)).Number(pools_.Stack(event.stack));
  }

  void End(const Bytes& event, uint64_t count = 1) {
    const size_t offset = events_.size();
    const size_t length = events_.Record(event.view()).size() - offset;
    if (count == 1) return;
    repeats_.push_back({offset, length, count - 1});
    repeated_bytes_ =
        std::min(kMaxChunkSize, repeated_bytes_ + std::min(count - 1, kMaxChunkSize) * length);
  }

  void Set(Id type, std::string_view name, std::string_view value) {
    End(Begin(kActiveSetting, range_.from_ns).Number(type).Text(name).Text(value));
  }

  void AddWall(const TimedEvent& wall) {
    constexpr uint64_t kMostSamples = INT32_MAX;
    const std::string& state = Text(wall, 0);
    const auto add = [&](uint64_t samples, uint64_t count) {
      if (samples == 0 || count == 0) return;
      Place(Begin(kWallClockSample, wall.time_ns), wall).Number(Pools::State(state));
      End(event_.Number(samples).Number(wall.duration_ns), count);
    };
    add(kMostSamples, wall.weight / kMostSamples);
    add(wall.weight % kMostSamples, 1);
    // These are what Mission Control draws in a thread's lane.
    if (state == "sleeping") End(Place(Span(kThreadSleep, wall), wall));
    if (state == "waiting") End(Place(Span(kMonitorWait, wall), wall).Number(0).Number(0));
  }

  // A sampled wait lasts for all that it stands for, so that totals hold.
  void AddLock(const TimedEvent& lock) {
    const std::string& type = Text(lock, 0);
    const bool parks = type.starts_with("java.util.concurrent.locks.") && type.ends_with("Lock");
    Place(Begin(parks ? kThreadPark : kMonitorEnter, lock.time_ns).Number(lock.weight), lock);
    event_.Number(pools_.Class(type));
    parks ? event_.Number(kNoValue).Number(kNoValue) : event_.Number(0);
    End(event_.Number(OrZero(lock.numbers[0])));
  }

  void AddGc(const TimedEvent& gc) {
    constexpr int kFieldsOfHeapSpace = 5;
    const auto [pause_ns, before, after] = gc.numbers;
    ++collections_;
    gc_end_ns_ = gc.time_ns + gc.duration_ns;
    Span(kGarbageCollection, gc).Number(collections_).Text(Text(gc, 0)).Text(Text(gc, 1));
    End(event_.Number(OrZero(pause_ns)).Number(OrZero(pause_ns)).Text(Text(gc, 2)));
    const std::string& collected = Text(gc, 2);
    const bool young = collected == "young" || collected == "gen0" || collected == "gen1";
    if (!collected.empty())
      End(Span(young ? kYoungCollection : kOldCollection, gc).Number(collections_));
    const auto add_heap = [&](uint64_t when, uint64_t time_ns, uint64_t bytes) {
      if (bytes == wire::kNotKnown) return;
      Begin(kGcHeapSummary, time_ns).Number(collections_).Number(when);
      for (int field = 0; field < kFieldsOfHeapSpace; ++field) event_.Number(0);
      End(event_.Number(bytes));
    };
    add_heap(Pools::kBeforeGc, gc.time_ns, before);
    add_heap(Pools::kAfterGc, gc_end_ns_, after);
  }

  void AddPause(const TimedEvent& pause) {
    const std::string& name = Text(pause, 0);
    const bool of_gc = name.starts_with("GC");
    Span(of_gc ? kGcPhasePause : kVmOperation, pause).Number(pools_.Thread(pause.thread));
    if (!of_gc) return End(event_.Text(name).Number(1));
    // It is of the collection that runs, or else of the one that it stops the threads for.
    End(event_.Number(collections_ + (pause.time_ns < gc_end_ns_ ? 0 : 1)).Text(name));
  }

  const Recording& recording_;
  analysis::TimeRange range_;
  Pools pools_;
  uint64_t cpu_state_ = Pools::State("running");
  Bytes event_;
  Bytes events_;
  std::vector<Repeat> repeats_;
  uint64_t repeated_bytes_ = 0;  // It stops at the limit.
  uint64_t collections_ = 0;
  uint64_t gc_end_ns_ = 0;
};

template <typename Event>
std::vector<std::vector<const Event*>> ByProcess(const Recording& recording,
                                                 const std::vector<Event>& events, bool wanted) {
  std::vector<std::vector<const Event*>> lists(std::max<size_t>(recording.processes.size(), 1));
  if (!wanted) return lists;
  for (const Event& event : events)
    lists[recording.threads[event.thread].process].push_back(&event);
  return lists;
}

}  // namespace
}  // namespace jfr

Status CheckJfrEvents(const std::vector<analysis::Event>& wanted) {
  using enum analysis::Event;
  for (const analysis::Event event : wanted) {
    if (event != kLive && event != kLockHolders && event != kProbe && event != kCrash) continue;
    return Fail("JFR has no type for {} events: use {}", NameOf(event),
                event == kCrash ? "-f jsonl or -f html" : "-f pprof or -f collapsed");
  }
  return {};
}

Status WriteJfr(const recording::Recording& recording, const analysis::Filter& applied,
                const std::vector<analysis::Event>& wanted, Output& output) {
  const analysis::EventSet events = analysis::ChooseEvents(recording.settings, wanted);
  const auto samples = jfr::ByProcess(recording, recording.samples, events.cpu);
  const auto allocations = jfr::ByProcess(recording, recording.allocations, events.alloc);
  const auto timed = jfr::ByProcess(recording, recording.events, events.timed());
  const jfr::Bytes metadata = jfr::MakeMetadata();
  uint64_t last_key = 0;
  uint64_t chunks = 0;
  for (size_t index = 0; index < samples.size(); ++index) {
    const recording::Process process =
        recording.processes.empty() ? recording::Process{} : recording.processes[index];
    // A file has a chunk even if nothing is left.
    const bool needed = chunks == 0 && index + 1 == samples.size();
    if (applied.pid && process.pid != *applied.pid && !needed) continue;
    jfr::ChunkWriter chunk(recording, analysis::RangeOf(recording, applied), last_key);
    chunk.Describe(process, events);
    for (const auto* sample : samples[index]) chunk.Add(*sample);
    for (const auto* allocation : allocations[index]) chunk.Add(*allocation);
    for (const auto* event : timed[index]) {
      if (events.has(analysis::EventOf(event->kind))) chunk.Add(*event);
    }
    if (Status written = chunk.Write(chunks++, metadata, output); !written) return written;
  }
  return {};
}

}  // namespace hotwick::exports
