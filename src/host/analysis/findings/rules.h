#pragma once

// Each rule adds what it finds. docs/findings.md states their thresholds.

#include <array>
#include <optional>
#include <vector>

#include "host/analysis/findings.h"
#include "host/analysis/findings/cpu_use.h"
#include "host/analysis/memory.h"
#include "host/analysis/postmortem.h"
#include "host/analysis/timeline.h"
#include "host/analysis/waits.h"
#include "host/recording/untimed.h"

namespace hotwick::analysis::findings {

inline constexpr uint64_t kMsNs = 1'000'000;
inline constexpr uint64_t kSecondNs = 1000 * kMsNs;

// The surveys that several rules share. Those of events that are not shown are empty.
struct Facts {
  const recording::Recording& recording;
  const Filter& applied;
  EventSet events;
  TimeRange range;
  std::vector<CpuUse> cpu;  // Of the processes whose shares mean something.
  std::vector<Timeline> timelines;
  std::optional<Memory> memory;
  std::optional<Wall> wall;
  Postmortem postmortem;

  bool has_times() const { return recording::HasTimes(recording); }
  // Whether some threads, stacks or labels were filtered away.
  bool is_partial() const {
    return !applied.threads.empty() || !applied.include.empty() || !applied.exclude.empty() ||
           !applied.labels.empty();
  }
};

// Whether `part` is above 0, and at least `percent` of `whole`.
inline bool Reaches(uint64_t part, uint64_t whole, double percent) {
  return part != 0 && 100 * static_cast<double>(part) >= percent * static_cast<double>(whole);
}

// Null if no row is of the process.
template <typename Row>
const Row* RowOf(const std::vector<Row>& rows, uint32_t process) {
  const auto found = std::ranges::find(rows, process, &Row::process);
  return found == rows.end() ? nullptr : &*found;
}

using Findings = std::vector<Finding>;

// cpu.cc
void FindHotCode(const Facts& facts, Findings& found);
void FindWarmUp(const Facts& facts, Findings& found);
void FindThrottling(const Facts& facts, Findings& found);
void FindIdleCpu(const Facts& facts, Findings& found);
void FindTooFewSamples(const Facts& facts, Findings& found);
// deaths.cc
void FindCrash(const Facts& facts, Findings& found);
void FindOutOfMemory(const Facts& facts, Findings& found);
// heap.cc
void FindLeak(const Facts& facts, Findings& found);
void FindGc(const Facts& facts, Findings& found);
void FindAllocator(const Facts& facts, Findings& found);
// waiting.cc
void FindDeadlock(const Facts& facts, Findings& found);
void FindContention(const Facts& facts, Findings& found);
void FindCoreShortage(const Facts& facts, Findings& found);
void FindHotWait(const Facts& facts, Findings& found);
// pools.cc
void FindStarvation(const Facts& facts, Findings& found);
// storms.cc
void FindExceptionStorm(const Facts& facts, Findings& found);

// What stops a program, what slows all of it, and then where its time goes. A rule may stay silent
// for what an earlier one found.
inline constexpr std::array kRules = {
    FindCrash,          FindDeadlock, FindOutOfMemory, FindLeak,
    FindThrottling,     FindGc,       FindContention,  FindStarvation,
    FindExceptionStorm, FindWarmUp,   FindHotCode,     FindCoreShortage,
    FindHotWait,        FindIdleCpu,  FindAllocator,   FindTooFewSamples};

}  // namespace hotwick::analysis::findings
