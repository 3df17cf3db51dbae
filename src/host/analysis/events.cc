#include "host/analysis/events.h"

#include <algorithm>
#include <array>

#include "host/analysis/live.h"
#include "host/recording/crash_events.h"
#include "host/recording/probe_events.h"

namespace hotwick::analysis {
namespace {

using recording::EventGroup;
using recording::EventKind;

constexpr auto kNames =
    std::to_array<std::string_view>({"cpu", "alloc", "live", "wall", "locks", "lock-holders",
                                     "exceptions", "runtime", "probe", "crash"});

}  // namespace

std::string_view NameOf(Event event) { return kNames.at(static_cast<size_t>(event)); }

std::optional<Event> EventNamed(std::string_view name) {
  const auto* found = std::ranges::find(kNames, name);
  if (found == kNames.end()) return std::nullopt;
  return static_cast<Event>(found - kNames.begin());
}

Event EventOf(EventKind kind) {
  if (kind == EventKind::kWall) return Event::kWall;
  if (kind == EventKind::kLock) return Event::kLocks;
  if (kind == EventKind::kLockHolder) return Event::kLockHolders;
  if (recording::IsOfProbe(kind)) return Event::kProbe;
  if (recording::IsOfCrash(kind)) return Event::kCrash;
  return kind == EventKind::kException ? Event::kExceptions : Event::kRuntime;
}

bool EventSet::has(Event event) const {
  return std::array{cpu, alloc, live, wall, locks, lock_holders, exceptions, runtime, probe, crash}
      .at(static_cast<size_t>(event));
}

std::vector<Event> RecordedEvents(const recording::Settings& settings) {
  std::vector<Event> events;
  if (settings.cpu) events.push_back(Event::kCpu);
  if (settings.alloc_interval_bytes != 0) events.push_back(Event::kAlloc);
  if (settings.live) events.push_back(Event::kLive);
  if (settings.groups.has(EventGroup::kWall)) events.push_back(Event::kWall);
  if (settings.groups.has(EventGroup::kLocks)) {
    events.insert(events.end(), {Event::kLocks, Event::kLockHolders});
  }
  if (settings.groups.has(EventGroup::kExceptions)) events.push_back(Event::kExceptions);
  if (settings.groups.has(EventGroup::kRuntime)) events.push_back(Event::kRuntime);
  if (settings.groups.has(recording::kProbeGroup)) events.push_back(Event::kProbe);
  return events;
}

EventSet ChooseEvents(const recording::Settings& settings, const std::vector<Event>& wanted) {
  const std::vector<Event> events = wanted.empty() ? RecordedEvents(settings) : wanted;
  const auto has = [&](Event event) { return std::ranges::count(events, event) != 0; };
  return {has(Event::kCpu) || events.empty(),
          has(Event::kAlloc),
          has(Event::kLive),
          has(Event::kWall),
          has(Event::kLocks),
          has(Event::kLockHolders),
          has(Event::kExceptions),
          has(Event::kRuntime),
          has(Event::kProbe),
          has(Event::kCrash) || wanted.empty()};
}

Event DefaultEvent(const recording::Settings& settings) {
  if (settings.cpu) return Event::kCpu;
  if (settings.live) return Event::kLive;
  const std::vector<Event> recorded = RecordedEvents(settings);
  return recorded.empty() ? Event::kCpu : recorded.front();
}

std::vector<recording::CpuSample> HeapSamples(const recording::Recording& recording, Event event) {
  const std::vector<uint64_t> live =
      event == Event::kLive ? WeighLiveObjects(recording) : std::vector<uint64_t>();
  std::vector<recording::CpuSample> samples;
  for (size_t index = 0; index < recording.allocations.size(); ++index) {
    const recording::Allocation& allocation = recording.allocations[index];
    const uint64_t bytes = event == Event::kLive ? live[index] : allocation.weight;
    if (bytes == 0) continue;
    samples.push_back(
        {allocation.time_ns, allocation.thread, allocation.stack, bytes, allocation.labels});
  }
  return samples;
}

std::vector<recording::CpuSample> TimedSamples(const recording::Recording& recording, Event event) {
  std::vector<recording::CpuSample> samples;
  for (const recording::TimedEvent& timed : recording.events) {
    if (EventOf(timed.kind) != event || !IsSample(timed)) continue;
    samples.push_back({timed.time_ns, timed.thread, timed.stack, timed.weight, timed.labels});
  }
  return samples;
}

void Project(Event event, recording::Recording& recording) {
  if (event == Event::kCpu) return;
  recording.samples =
      IsOfHeap(event) ? HeapSamples(recording, event) : TimedSamples(recording, event);
}

}  // namespace hotwick::analysis
