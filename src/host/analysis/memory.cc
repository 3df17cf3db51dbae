#include "host/analysis/memory.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <map>
#include <span>

#include "base/clock.h"
#include "host/analysis/leaks.h"
#include "host/analysis/lines.h"
#include "host/analysis/sites.h"
#include "host/recording/excerpt.h"

namespace hotwick::analysis {
namespace {

using recording::Allocation;
using recording::Recording;
using recording::Sweep;

using base::kNsPerSecond;
constexpr uint64_t kFinestOnCoreClr = 100 << 10;  // Bytes between samples.
constexpr auto kAges = std::to_array<uint64_t>(
    {0, kNsPerSecond, 3 * kNsPerSecond, 10 * kNsPerSecond, 60 * kNsPerSecond, 600 * kNsPerSecond});
constexpr auto kSurvivals = std::to_array<uint64_t>({1, 2, 4, 16, 64});

// The time that a walk takes is not the program's. A record may be stamped after the last flush.
uint64_t FindEnd(const Recording& recording, const Filter& applied) {
  uint64_t end_ns = recording.end_ns;
  if (applied.to_ns) end_ns = std::min(end_ns, recording.settings.start_ns + *applied.to_ns);
  if (!recording.sweeps.empty()) end_ns = std::max(end_ns, recording.sweeps.back().time_ns);
  const auto& walks = recording.heap_walks;
  if (!walks.empty() && walks.size() >= recording.processes.size()) {
    end_ns = std::ranges::max_element(walks, {}, &recording::HeapWalk::time_ns)->time_ns;
  }
  return recording.allocations.empty() ? end_ns
                                       : std::max(end_ns, recording.allocations.back().time_ns);
}

uint64_t FindLastCollection(const HeapHistory& history) {
  const auto& sweeps = history.sweeps();
  if (history.has_paths()) return history.walk()->time_ns;
  const auto last = std::ranges::max_element(sweeps, {}, &Sweep::collections);
  return last == sweeps.end() ? 0 : (*last)->time_ns;
}

std::vector<Period> FindPeriods(const Recording& recording,
                                const std::vector<HeapHistory>& histories, uint64_t from_ns) {
  std::vector<Period> periods;
  for (const HeapHistory& history : histories) {
    const uint64_t least_weight =
        std::max(recording.settings.alloc_interval_bytes, history.SweepAt(UINT64_MAX).least_weight);
    periods.push_back(
        {.from_ns = history.sweeps().empty() ? UINT64_MAX : history.sweeps()[0]->time_ns,
         .to_ns = FindLastCollection(history),
         .has_paths = history.has_paths(),
         .smallest_leak = kFewestLeakedSamples * least_weight});
  }
  for (const Allocation& allocation : recording.allocations) {
    const uint32_t process = recording.threads[allocation.thread].process;
    Period& period = periods[process];
    period.from_ns = std::min(period.from_ns, allocation.time_ns);
    if (histories[process].LiveBytes(allocation) != 0) continue;
    const uint64_t before = period.garbage.empty() ? 0 : period.garbage.back().bytes;
    period.garbage.push_back({allocation.time_ns, before + allocation.weight});
  }
  for (size_t process = 0; process < periods.size(); ++process) {
    Period& period = periods[process];
    if (recording.processes[process].runtime == "coreclr") {
      period.smallest_leak =
          std::max(period.smallest_leak, kFewestLeakedSamples * kFinestOnCoreClr);
    }
    period.has_start_up = !recording.processes[process].attached &&
                          !recording::HasLostItsStart(recording.processes[process]) &&
                          from_ns <= period.from_ns;
    period.from_ns = std::max(period.from_ns, from_ns);
  }
  return periods;
}

std::vector<Bucket> MakeBuckets(std::span<const uint64_t> bounds) {
  std::vector<Bucket> buckets;
  for (const uint64_t from : bounds) buckets.push_back({from});
  return buckets;
}

void AddToBucket(std::vector<Bucket>& buckets, uint64_t value, uint64_t bytes) {
  const auto after = std::ranges::upper_bound(buckets, value, {}, &Bucket::from);
  (after == buckets.begin() ? *after : after[-1]).bytes += bytes;
}

void SumAllocations(const Recording& recording, const std::vector<HeapHistory>& histories,
                    Memory& memory) {
  memory.by_age = MakeBuckets(kAges);
  memory.by_survived = MakeBuckets(kSurvivals);
  memory.allocated_over_time.resize(memory.times_ns.size());
  size_t time = 0;
  for (const Allocation& allocation : recording.allocations) {
    while (time + 1 < memory.times_ns.size() && memory.times_ns[time] < allocation.time_ns) ++time;
    memory.allocated_over_time[time] += allocation.weight;
    memory.allocated.Add(allocation.weight, allocation.size);
    if (allocation.fate == recording::Fate::kThinned) ++memory.thinned_samples;
    const uint64_t bytes =
        histories[recording.threads[allocation.thread].process].LiveBytes(allocation);
    if (bytes == 0) continue;
    memory.live.Add(bytes, allocation.size);
    AddToBucket(memory.by_age, Elapsed(allocation.time_ns, memory.to_ns), bytes);
    AddToBucket(memory.by_survived, allocation.survived, bytes);
  }
}

void SumSites(Memory& memory) {
  memory.live_over_time.resize(memory.times_ns.size());
  std::map<std::string_view, TypeAmount> types;
  for (const Site& site : memory.sites) {
    TypeAmount& type = types.try_emplace(site.type, TypeAmount{site.type}).first->second;
    type.allocated += site.allocated;
    type.live += site.live;
    for (size_t time = 0; time < site.live_over_time.size(); ++time) {
      memory.live_over_time[time] += site.live_over_time[time];
    }
  }
  for (const auto& [name, type] : types) memory.types.push_back(type);
  std::ranges::stable_sort(memory.types, std::greater(),
                           [](const TypeAmount& type) { return type.allocated.bytes; });
}

void SumHistories(const std::vector<HeapHistory>& histories, Memory& memory) {
  constexpr uint64_t kGoneAfterNs =
      5 * kNsPerSecond;  // Without a sweep, for a process that has ended.
  memory.heap_over_time.resize(memory.times_ns.size());
  bool unwalked = false;
  for (const HeapHistory& history : histories) {
    if (history.walk() != nullptr) memory.walks.push_back(history.walk());
    if (history.sweeps().empty()) continue;
    const Sweep& last = *history.sweeps().back();
    unwalked = unwalked || !history.has_paths();
    memory.collections += Elapsed(history.SweepAt(memory.from_ns).collections, last.collections);
    memory.least_weight = std::max(memory.least_weight, last.least_weight);
    for (size_t time = 0; time < memory.times_ns.size(); ++time) {
      if (Elapsed(last.time_ns, memory.times_ns[time]) > kGoneAfterNs) break;
      memory.heap_over_time[time] += history.SweepAt(memory.times_ns[time]).heap_bytes;
    }
  }
  memory.has_paths = !unwalked && std::ranges::any_of(histories, &HeapHistory::has_paths);
}

std::vector<GenerationTotal> SumCollections(const Recording& recording) {
  std::map<uint32_t, GenerationTotal> totals;
  for (const recording::Collection& collection : recording.collections) {
    GenerationTotal& total = totals[collection.generation];
    total.generation = collection.generation;
    total.collections += 1;
    total.duration_ns += collection.duration_ns;
    total.survived_bytes += collection.survived_bytes;
    total.moved_bytes += collection.moved_bytes;
  }
  std::vector<GenerationTotal> generations;
  generations.reserve(totals.size());
  for (const auto& [generation, total] : totals) generations.push_back(total);
  return generations;
}

}  // namespace

std::string_view NameOf(Trend trend) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"none", "unclear", "steady", "start-up", "burst", "capped", "growing"});
  return kNames.at(static_cast<size_t>(trend));
}

void Amount::Add(uint64_t weight, uint64_t size) {
  *this += {1, weight, size == 0 ? 0 : static_cast<double>(weight) / static_cast<double>(size)};
}

Amount& Amount::operator+=(const Amount& other) {
  samples += other.samples;
  bytes += other.bytes;
  objects += other.objects;
  return *this;
}

uint64_t Amount::whole_objects() const {
  return static_cast<uint64_t>(std::min(std::round(objects), 0x1p62));
}

Memory SurveyMemory(const Recording& recording, const Filter& applied, size_t time_count) {
  Memory memory{.to_ns = FindEnd(recording, applied)};
  memory.from_ns =
      std::min(recording.settings.start_ns + applied.from_ns.value_or(0), memory.to_ns);
  const uint64_t step_ns = (memory.to_ns - memory.from_ns) / std::max<size_t>(time_count, 1);
  for (size_t left = std::max<size_t>(time_count, 1); left-- > 0;) {
    memory.times_ns.push_back(memory.to_ns - left * step_ns);
  }
  const std::vector<HeapHistory> histories = HeapHistory::Of(recording);
  const std::vector<Period> periods = FindPeriods(recording, histories, memory.from_ns);
  for (const Period& period : periods) {
    memory.smallest_leak = std::max(memory.smallest_leak, period.smallest_leak);
  }
  memory.sites = FindSites(recording, histories, periods, memory.times_ns);
  memory.leaks = GatherLeaks(memory.sites);
  SumAllocations(recording, histories, memory);
  SumSites(memory);
  SumHistories(histories, memory);
  memory.generations = SumCollections(recording);
  return memory;
}

std::string DescribePlace(const Site& site) {
  if (site.place == nullptr) return "the runtime";
  const recording::Frame& frame = *site.place;
  if (frame.source_file.empty()) return std::string(NameWithoutLine(frame.name));
  const std::string file = frame.source_file.substr(frame.source_file.find_last_of("/\\") + 1);
  return fmt::format("{} ({}{})", NameWithoutLine(frame.name), file,
                     frame.line == 0 ? "" : fmt::format(":{}", frame.line));
}

}  // namespace hotwick::analysis
