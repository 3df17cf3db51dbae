#include "cli/probe/console.h"

#include <gtest/gtest.h>

namespace hotwick::cli {
namespace {

probe::Progress WithOneSite() {
  probe::Progress progress;
  progress.sites.push_back({.name = "Shop.buy"});
  return progress;
}

TEST(ProbeConsole, ALimitThatIsReachedEarlyWaitsUntilTheProbeIsInPlace) {
  const probe::Request request{};
  ProbeConsole console(request, {.json = true, .launched = true});
  probe::Progress progress = WithOneSite();
  progress.limit_reached = true;
  console.OnProgress(progress);
  EXPECT_FALSE(console.wants_end());
  progress.armed = true;
  console.OnProgress(progress);
  EXPECT_TRUE(console.wants_end());
}

TEST(ProbeOutcome, ACallShowsThatTheProbeWasInPlace) {
  const wire::ProbePlan plan{};
  ProbeOutcome outcome(plan);
  probe::Progress progress = WithOneSite();
  outcome.Add(progress);
  EXPECT_FALSE(outcome.Judge());
  progress.sites[0].tally.untimed = 3;
  outcome.Add(progress);
  EXPECT_TRUE(outcome.Judge());
}

}  // namespace
}  // namespace hotwick::cli
