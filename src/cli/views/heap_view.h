#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <vector>

#include "host/analysis/memory.h"

namespace hotwick::cli {

// A recording and its analysis, as the texts and the JSON about the heap read them.
struct HeapView {
  const recording::Recording& recording;
  const analysis::Memory& memory;

  uint32_t Pid(uint32_t process) const { return recording.processes[process].pid; }
  bool has_several_processes() const { return recording.processes.size() > 1; }
  uint64_t duration_ns() const { return memory.to_ns - memory.from_ns; }
  // With fewer, a share of one half is uncertain by over 10 points, 19 times in 20.
  bool has_too_few_samples() const { return memory.allocated.samples < 100; }

  uint64_t PerSecond(uint64_t bytes) const {
    if (duration_ns() == 0) return 0;
    const double seconds = static_cast<double>(duration_ns()) / 1e9;
    return static_cast<uint64_t>(std::min(static_cast<double>(bytes) / seconds, 0x1p62));
  }
};

// The rows whose `bytes_of` is not 0, the largest first.
template <typename Row, typename BytesOf>
std::vector<const Row*> Largest(const std::vector<Row>& rows, const BytesOf& bytes_of) {
  std::vector<const Row*> largest;
  for (const Row& row : rows) {
    if (bytes_of(row) != 0) largest.push_back(&row);
  }
  std::ranges::stable_sort(largest, std::greater(), [&](const Row* row) { return bytes_of(*row); });
  return largest;
}

template <typename Row>
std::vector<const Row*> MostLive(const std::vector<Row>& rows) {
  return Largest(rows, [](const Row& row) { return row.live.bytes; });
}

inline std::vector<const analysis::Site*> MostPromoted(const std::vector<analysis::Site>& sites) {
  return Largest(sites, [](const analysis::Site& site) { return site.promoted_bytes; });
}

inline std::vector<const analysis::Site*> MostReleased(const std::vector<analysis::Site>& sites) {
  return Largest(sites, [](const analysis::Site& site) { return site.released_bytes; });
}

}  // namespace hotwick::cli
