#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "host/recording/recording.h"
#include "host/store/merging.h"
#include "host/store/segment_name.h"

namespace hotwick::store {

// Joins segments into a recording that has each sample at its time, and each process once.
class Joiner {
 public:
  Joiner() { all_.recording().settings.cpu = false; }

  // It has one process.
  void Add(const recording::Recording& segment, const SegmentName& name);

  bool empty() const { return runs_.empty(); }
  bool full() const { return IsFull(all_); }
  recording::Recording Finish();

 private:
  // A total of time, which may begin again with each run.
  struct Counter {
    uint64_t run = 0;
    uint64_t offset = 0;
    uint64_t last = 0;
  };

  uint32_t AddProcess(const recording::Process& process);
  void AddEvents(const recording::Recording& segment, uint32_t process, uint64_t run);
  void KeepCounting(uint32_t process, uint64_t run, recording::TimedEvent& reading);

  recording::Assembler all_;  // Until the end, CPU and wall time weigh nanoseconds.
  std::map<std::tuple<uint32_t, std::vector<std::string>, recording::LabelSet>, uint32_t>
      processes_;
  std::map<std::pair<uint32_t, uint64_t>, RunSpan> runs_;      // By process and run.
  std::map<std::pair<uint32_t, uint32_t>, Counter> counters_;  // By process and name.
  std::set<uint64_t> intervals_ns_;
};

}  // namespace hotwick::store
