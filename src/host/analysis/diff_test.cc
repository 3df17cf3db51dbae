#include "host/analysis/diff.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "host/analysis/test_recording.h"

namespace hotwick::analysis {
namespace {

const MethodShift& Named(const Diff& diff, std::string_view name) {
  return diff.methods.at(std::ranges::find(diff.methods, name, &MethodShift::name) -
                         diff.methods.begin());
}

// Method N of 40 costs 1/N of the first, and the first `slowdown` times its usual.
TestRecording Draw(std::mt19937& random, size_t samples, double slowdown = 1) {
  static const TestRecording kProgram = [] {
    TestRecording program;
    for (int method = 1; method <= 40; ++method)
      program.Add({"A.main", "A.m" + std::to_string(method)});
    return program;
  }();
  std::vector<double> costs = {slowdown};
  while (costs.size() < kProgram.samples.size())
    costs.push_back(1 / static_cast<double>(costs.size() + 1));
  std::discrete_distribution<size_t> choose(costs.begin(), costs.end());
  TestRecording run = kProgram;
  run.samples.resize(samples);
  for (recording::CpuSample& sample : run.samples) sample = kProgram.samples[choose(random)];
  return run;
}

bool HasRealShift(const Diff& diff) {
  return std::ranges::any_of(diff.methods,
                             [](const auto& method) { return method.RealChange() != 0; });
}

TEST(Diff, ComparesSharesAndSeesWhatIsNewOrGone) {
  TestRecording before;
  TestRecording after;
  for (int round = 0; round < 100; ++round) {
    before.Add({"A.main", "A.kept"}, 1);
    before.Add({"A.main", "A.gone"}, 1);
    after.Add({"A.main", "A.kept"}, 7);
    after.Add({"A.main", "A.fresh", "A.fresh"}, 7);
  }
  const Diff diff = Compare(before, after);
  EXPECT_EQ(Named(diff, "A.kept").RealChange(), 0);
  EXPECT_EQ(Named(diff, "A.main").RealChange(), 0);
  EXPECT_EQ(Named(diff, "A.fresh").RealRise(), 0.5);
  EXPECT_EQ(Named(diff, "A.gone").RealChange(), -0.5);
  EXPECT_EQ(Named(diff, "A.gone").RealRise(), 0);
  EXPECT_EQ(diff.paths.size(), 5);
}

TEST(Diff, OneHeavySampleIsOneSample) {
  TestRecording before;
  TestRecording after;
  before.Add({"A.one"}, 100'000);
  after.Add({"A.other"}, 100'000);
  EXPECT_FALSE(HasRealShift(Compare(before, after)));
}

TEST(Diff, ALumpOfKernelTimeHidesNothing) {
  TestRecording run;
  for (int round = 0; round < 900; ++round) run.Add({"A.one"});
  run.Add({"A.one", "[kernel]"}, 100);
  EXPECT_DOUBLE_EQ(Compare(run, run).before.worth, 1000);
}

TEST(Diff, ChanceSeldomMakesAShiftReal) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  for (const auto& [one, other] : {std::pair(2000, 2000), std::pair(100, 5000)}) {
    int alarms = 0;
    for (int pair = 0; pair < 100; ++pair) {
      const TestRecording before = Draw(random, one);
      alarms += HasRealShift(Compare(before, Draw(random, other))) ? 1 : 0;
    }
    EXPECT_LE(alarms, 2) << one;
  }
}

TEST(Diff, FindsAMethodThatIsATenthSlower) {
  std::mt19937 random(2);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  const TestRecording before = Draw(random, 60'000);
  const Diff diff = Compare(before, Draw(random, 60'000, 1.1));
  EXPECT_NEAR(Named(diff, "A.m1").RealRise(), 0.0175, 0.007);
  EXPECT_EQ(std::ranges::count_if(diff.methods, [](const auto& row) { return row.RealRise() > 0; }),
            1);
}

TEST(Diff, CodeWithoutASymbolGoesByItsFile) {
  TestRecording recording;
  recording.Add({"A.main", "libc.so.6+0x1a2b", "[unknown]"});
  ForgetOffsets(recording);
  std::string names;
  for (const recording::Frame& frame : recording.frames) names += frame.name + " ";
  EXPECT_EQ(names, "A.main libc.so.6 [unknown] ");
}

}  // namespace
}  // namespace hotwick::analysis
