#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "host/analysis/losses.h"
#include "host/analysis/methods.h"
#include "host/analysis/paths.h"
#include "host/recording/recording.h"

namespace hotwick::analysis {

// With fewer, a share of one half is uncertain by over 10 points, 19 times in 20.
inline constexpr uint64_t kEnoughSamples = 100;

// How many samples were taken for this one. In a file without times, its weight counts them.
inline uint64_t DrawsOf(const recording::Recording& recording, const recording::CpuSample& sample) {
  return recording.settings.interval_ns == 0 ? sample.weight : 1;
}

// All that a report tells. It refers to the recording, which must outlive it.
struct Overview {
  template <typename T>
  struct InProcess : T {
    uint32_t pid = 0;
  };
  struct Weighed {
    uint32_t index = 0;  // In the recording.
    uint64_t total = 0;
  };

  uint64_t total = 0;
  std::array<uint64_t, 6> self_by_kind{};        // By FrameKind.
  std::vector<InProcess<MethodWeight>> methods;  // By self, and then by total.
  std::vector<InProcess<CallPath>> paths;        // Process after process.
  std::vector<Weighed> threads;                  // The heaviest first; only those with samples.
  std::vector<Weighed> processes;                // The heaviest first.
  Losses losses;
  // Samples taken, whatever their weights, are too few for shares to mean much.
  bool too_few_samples = false;
  uint64_t draws = 0;  // Samples that were taken.
};

// The processes share `path_limit` by their weights.
Overview Survey(const recording::Recording& recording, size_t path_limit);

}  // namespace hotwick::analysis
