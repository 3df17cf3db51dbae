#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "host/analysis/events.h"
#include "host/recording/recording.h"

namespace hotwick::exports {

struct ThreadSamples {
  uint32_t thread = 0;
  uint64_t weight = 0;
  std::vector<const recording::CpuSample*> samples;  // In time order.
};

// The threads that have samples, the heaviest first.
inline std::vector<ThreadSamples> SplitByThread(const recording::Recording& recording) {
  std::vector<ThreadSamples> threads(recording.threads.size());
  for (const recording::CpuSample& sample : recording.samples) {
    ThreadSamples& thread = threads[sample.thread];
    thread.thread = sample.thread;
    thread.weight += sample.weight;
    thread.samples.push_back(&sample);
  }
  std::erase_if(threads, [](const ThreadSamples& thread) { return thread.samples.empty(); });
  std::ranges::stable_sort(threads, std::greater(), &ThreadSamples::weight);
  return threads;
}

// The nanoseconds that a weight of 1 stands for; 0 if the event's weights are no times.
inline uint64_t NsPerWeight(const recording::Recording& recording, analysis::Event event) {
  using enum analysis::Event;
  if (event == kCpu || event == kWall) return recording.settings.interval_ns;
  return event == kLocks || event == kLockHolders ? 1 : 0;
}

}  // namespace hotwick::exports
