#include "host/analysis/live.h"

#include <algorithm>

#include "host/recording/untimed.h"

namespace hotwick::analysis {

using recording::Allocation;
using recording::Fate;
using recording::Recording;
using recording::Sweep;

std::vector<HeapHistory> HeapHistory::Of(const Recording& recording) {
  std::vector<HeapHistory> histories(recording.processes.size());
  for (const Sweep& sweep : recording.sweeps) histories[sweep.process].sweeps_.push_back(&sweep);
  for (const recording::HeapWalk& walk : recording.heap_walks)
    histories[walk.process].walk_ = &walk;
  for (HeapHistory& history : histories) {
    if (!history.has_paths()) continue;
    for (const recording::HeapPath& path : history.walk_->paths) {
      for (const uint64_t object : path.objects) history.paths_.try_emplace(object, &path);
    }
  }
  return histories;
}

const Sweep& HeapHistory::SweepAt(uint64_t time_ns) const {
  static constexpr Sweep kNone;
  const auto after = std::ranges::upper_bound(sweeps_, time_ns, {}, &Sweep::time_ns);
  return after == sweeps_.begin() ? kNone : **(after - 1);
}

const recording::HeapPath* HeapHistory::PathTo(const Allocation& allocation) const {
  const auto found = paths_.find(allocation.object);
  return found == paths_.end() || allocation.fate == Fate::kNotFollowed ? nullptr : found->second;
}

uint64_t HeapHistory::LiveBytes(const Allocation& allocation) const {
  // One that was thinned has passed its bytes on to the others.
  const bool live = has_paths() ? allocation.fate != Fate::kThinned && PathTo(allocation) != nullptr
                                : allocation.fate == Fate::kAlive && allocation.survived != 0;
  return live ? std::max(allocation.weight, SweepAt(UINT64_MAX).least_weight) : 0;
}

std::vector<uint64_t> WeighLiveObjects(const Recording& recording) {
  const std::vector<HeapHistory> histories = HeapHistory::Of(recording);
  std::vector<uint64_t> bytes;
  bytes.reserve(recording.allocations.size());
  for (const Allocation& allocation : recording.allocations) {
    bytes.push_back(histories[recording.threads[allocation.thread].process].LiveBytes(allocation));
  }
  return bytes;
}

bool HasCollection(const Recording& recording) {
  if (!recording::HasTimes(recording)) return recording.settings.live;
  return std::ranges::any_of(recording.sweeps, &Sweep::collections) ||
         std::ranges::any_of(recording.heap_walks,
                             [](const auto& walk) { return walk.problem.empty(); });
}

void RewindHeap(uint64_t time_ns, Recording& recording) {
  const auto is_later = [&](const auto& record) { return record.time_ns >= time_ns; };
  std::erase_if(recording.allocations, is_later);
  std::erase_if(recording.sweeps, is_later);
  std::erase_if(recording.collections, is_later);
  std::erase_if(recording.heap_walks, is_later);
  const std::vector<HeapHistory> histories = HeapHistory::Of(recording);
  for (Allocation& allocation : recording.allocations) {
    if (allocation.fate != Fate::kAlive && allocation.end_ns < time_ns) continue;
    const Sweep& sweep = histories[recording.threads[allocation.thread].process].SweepAt(time_ns);
    const uint32_t since =
        sweep.collections - std::min(sweep.collections, allocation.collections_before);
    allocation.fate = Fate::kAlive;
    allocation.generation = 0;
    allocation.survived = std::min(allocation.survived, since);
    allocation.end_ns = 0;
  }
}

}  // namespace hotwick::analysis
