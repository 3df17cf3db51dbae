#include "agent/core/cost_budget.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace hotwick::agent {
namespace {

using ::testing::ElementsAre;

// Runs the plan against rates that would cost `full` if none were lowered.
BudgetPlan::Slowdowns Settle(BudgetPlan& plan, BudgetPlan::Costs full, double target_cores,
                             BudgetPlan::Slowdowns slowdowns = {1, 1, 1, 1, 1}, int windows = 40) {
  for (int window = 0; window < windows; ++window) {
    BudgetPlan::Costs costs = full;
    for (size_t rate = 0; rate < slowdowns.size(); ++rate) costs[rate] /= slowdowns[rate];
    slowdowns = plan.Update(costs, target_cores);
  }
  return slowdowns;
}

TEST(BudgetPlan, LowersNothingWithinTheBudget) {
  BudgetPlan plan;
  EXPECT_THAT(Settle(plan, {0.04, 0.005, 0, 0, 0, 0.004}, 0.1), ElementsAre(1, 1, 1, 1, 1));
  EXPECT_THAT(Settle(plan, {0.3, 0.05, 0, 0, 0, 0.04}, 8), ElementsAre(1, 1, 1, 1, 1));
}

TEST(BudgetPlan, LowersTheDearestAndRaisesItAgain) {
  BudgetPlan plan;
  const auto lowered = Settle(plan, {0.005, 0.3, 0, 0, 0, 0.005}, 1);
  EXPECT_THAT(lowered, ElementsAre(1, 8, 1, 1, 1));
  EXPECT_THAT(Settle(plan, {0.005, 0.01, 0, 0, 0, 0.005}, 1, lowered), ElementsAre(1, 1, 1, 1, 1));
}

TEST(BudgetPlan, SharesTheBudgetAmongSeveralThatAreDear) {
  BudgetPlan plan;
  EXPECT_THAT(Settle(plan, {0.09, 0.01, 0, 0.19, 0, 0}, 1), ElementsAre(5, 1, 1, 10, 1));
}

TEST(BudgetPlan, IgnoresOneCostlyWindow) {
  BudgetPlan plan;
  EXPECT_THAT(plan.Update({0.15, 0, 0, 0, 0, 0}, 1), ElementsAre(1, 1, 1, 1, 1));
}

TEST(BudgetPlan, LeavesSomeSamplesWhateverElseCosts) {
  BudgetPlan plan;
  EXPECT_THAT(Settle(plan, {0.004, 100, 0, 0, 0, 0.5}, 1), ElementsAre(1, 64, 1, 1, 1));
}

TEST(CostBudget, WalksAThreadsFirstSampleAndThenItsShare) {
  const auto sample_of = [](uint32_t tid) {
    return RawSample{.record = {.tid = tid, .source = wire::SampleSource::kPerf}};
  };
  {
    CostBudget budget(true);
    g_slowdowns[static_cast<size_t>(Rate::kCpu)] = 4;
    for (uint32_t tid = 1; tid <= 100; ++tid) EXPECT_TRUE(budget.Admit(sample_of(tid)));
    int walked = 0;
    for (int count = 0; count < 40'000; ++count) walked += budget.Admit(sample_of(100)) ? 1 : 0;
    EXPECT_NEAR(walked, 10'000, 600);
  }
  EXPECT_EQ(SlowdownOf(Rate::kCpu), 1U);
}

}  // namespace
}  // namespace hotwick::agent
