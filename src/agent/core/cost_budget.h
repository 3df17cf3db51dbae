#pragma once

#include <array>
#include <cstdint>

#include "agent/core/budget_plan.h"
#include "agent/core/names.h"
#include "agent/signal/lanes.h"
#include "base/clock.h"

namespace hotwick::agent {

// The CPU time of one of the agent's threads, on which it is made and used.
class ThreadCost {
 public:
  // What the thread has used since the last call of either.
  uint64_t Take();
  void ChargeTo(Rate rate);

 private:
  uint64_t cpu_ns_ = base::ClockNs(CLOCK_THREAD_CPUTIME_ID);
};

// Measures what the agent costs, and sets the slowdowns of rates.h. For the walker's thread.
class CostBudget {
 public:
  // One that is not `kept` lowers nothing.
  explicit CostBudget(bool kept);
  CostBudget(const CostBudget&) = delete;
  CostBudget& operator=(const CostBudget&) = delete;
  ~CostBudget();

  // Call it for each sample in a lane. False for one of the CPU that is not to be walked.
  bool Admit(const RawSample& sample);
  void EndBatch(Names& names);

 private:
  bool Skips(const RawSample& sample);
  void EndWindow(uint64_t now_ns, Names& names);

  const bool kept_;
  ThreadCost walker_;
  BudgetPlan plan_;
  // The batch's work by Rate, and last that of probes, which have a budget of their own.
  std::array<uint64_t, kLowerableRates + 2> work_{};
  std::array<uint32_t, 1024> walked_tids_{};  // By a hash.
  uint64_t window_began_ns_ = base::MonotonicNs();
  uint64_t process_cpu_ns_ = 0;
  uint64_t draws_ = window_began_ns_;
};

}  // namespace hotwick::agent
