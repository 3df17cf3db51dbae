#include "host/analysis/overview.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "host/recording/imported.h"

namespace hotwick::analysis {
namespace {

std::vector<Overview::Weighed> Rank(const std::vector<uint64_t>& weights) {
  std::vector<Overview::Weighed> ranked;
  for (uint32_t i = 0; i < weights.size(); ++i) ranked.push_back({i, weights[i]});
  std::stable_sort(ranked.begin(), ranked.end(),
                   [](const auto& a, const auto& b) { return a.total > b.total; });
  return ranked;
}

}  // namespace

Overview Survey(const recording::Recording& recording, size_t path_limit) {
  Overview overview;
  std::vector<uint64_t> threads(recording.threads.size());
  std::vector<uint64_t> processes(recording.processes.size());
  for (const recording::CpuSample& sample : recording.samples) {
    threads[sample.thread] += sample.weight;
    processes[recording.threads[sample.thread].process] += sample.weight;
    overview.total += sample.weight;
    overview.draws += DrawsOf(recording, sample);
  }
  overview.threads = Rank(threads);
  std::erase_if(overview.threads, [](const auto& thread) { return thread.total == 0; });
  overview.processes = Rank(processes);
  overview.losses = CountLosses(recording);
  overview.too_few_samples = overview.draws < kEnoughSamples && recording::WasSampled(recording);

  for (const auto [process, total] : overview.processes) {
    if (total == 0) break;
    const uint32_t pid = recording.processes[process].pid;
    const CallTree tree = BuildCallTree(recording, process);
    for (const MethodWeight& weight : WeighMethods(tree)) {
      overview.methods.push_back({weight, pid});
      overview.self_by_kind.at(static_cast<size_t>(weight.method.kind)) += weight.self;
    }
    const double share = static_cast<double>(total) / static_cast<double>(overview.total);
    const size_t limit = std::min<size_t>(std::lround(share * static_cast<double>(path_limit)),
                                          path_limit - overview.paths.size());
    if (limit == 0) continue;
    for (CallPath& path : FindHotPaths(tree, limit)) {
      overview.paths.push_back({std::move(path), pid});
    }
  }
  std::sort(overview.methods.begin(), overview.methods.end(), [](const auto& a, const auto& b) {
    return std::tie(b.self, b.total, a.method.name, a.pid) <
           std::tie(a.self, a.total, b.method.name, b.pid);
  });
  return overview;
}

}  // namespace hotwick::analysis
