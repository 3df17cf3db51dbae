#include "host/import/jfr_first_samples.h"

#include <algorithm>
#include <vector>

namespace hotwick::imports::jfr {
namespace {

using recording::Allocation;

// By thread. Null unless it may have run long before the recording.
std::vector<Allocation*> FindFirsts(recording::Recording& recording) {
  std::vector<Allocation*> firsts(recording.threads.size());
  for (Allocation& sample : recording.allocations) {
    const bool is_late = recording.processes[recording.threads[sample.thread].process].attached;
    Allocation*& first = firsts[sample.thread];
    // Only this type of event has no size.
    if (sample.size != 0 || !is_late) continue;
    if (first == nullptr || sample.time_ns < first->time_ns) first = &sample;
  }
  for (const recording::TimedEvent& event : recording.events) {
    if (event.kind == recording::EventKind::kThreadStart) firsts[event.thread] = nullptr;
  }
  return firsts;
}

}  // namespace

uint64_t TrimFirstAllocations(recording::Recording& recording) {
  const std::vector<Allocation*> firsts = FindFirsts(recording);
  uint64_t others = 0;
  uint64_t bytes = 0;
  uint64_t heaviest = 0;
  for (const Allocation& sample : recording.allocations) {
    if (&sample == firsts[sample.thread]) continue;
    ++others;
    bytes += sample.weight;
    heaviest = std::max(heaviest, sample.weight);
  }
  if (others == 0) return 0;
  uint64_t trimmed = 0;
  for (Allocation* first : firsts) {
    if (first == nullptr || first->weight <= heaviest) continue;
    trimmed += first->weight - bytes / others;
    first->weight = bytes / others;
  }
  return trimmed;
}

}  // namespace hotwick::imports::jfr
