#pragma once

// What a process's CPU samples were spent on. It refers to the recording, which must outlive it.

#include <cstdint>
#include <vector>

#include "host/recording/recording.h"

namespace hotwick::analysis::findings {

// The method that most samples are blamed on. A sample is blamed on the innermost method of the
// program's own code, so a library's time counts for what called it.
struct HotMethod {
  const recording::Frame* frame = nullptr;  // Null if no sample has a method with a name.
  uint64_t weight = 0;
  // Of the other methods that it calls, the one with most of that weight; null if there is none.
  const recording::Frame* callee = nullptr;
  uint64_t callee_weight = 0;
  // The commonest calls that lead to it, root first and itself last.
  std::vector<const recording::Frame*> path;
  uint64_t path_weight = 0;
};

// Amounts are sums of weights.
struct CpuUse {
  uint32_t process = 0;  // Its index.
  uint64_t total = 0;
  uint64_t draws = 0;  // As in Overview.
  uint64_t gc = 0;
  uint64_t jit = 0;
  uint64_t interpreted = 0;
  uint64_t jit_until_ns = 0;  // Nine tenths of `jit` were before.
  // These leave out the collector and the compilers.
  HotMethod hottest;
  // The longest chain of managed calls that much of the CPU goes through, root first; may be empty.
  std::vector<const recording::Frame*> trunk;
  uint64_t trunk_weight = 0;
};

// The busiest first, of the processes with enough samples and at least a tenth of all.
std::vector<CpuUse> SurveyCpu(const recording::Recording& recording);

}  // namespace hotwick::analysis::findings
