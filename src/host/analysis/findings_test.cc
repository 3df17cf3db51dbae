#include "host/analysis/findings.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "host/analysis/test_events.h"
#include "host/recording/imported.h"

namespace hotwick::analysis {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Kind = recording::EventKind;
using Names = TestEvents::Names;
constexpr uint64_t kMs = TestEvents::kMs;

std::vector<Finding> Find(const recording::Recording& recording, const Filter& filter = {}) {
  return FindFindings(recording, filter, ChooseEvents(recording.settings, {}));
}

std::vector<std::string_view> Rules(const recording::Recording& recording,
                                    const Filter& filter = {}) {
  std::vector<std::string_view> rules;
  for (const Finding& finding : Find(recording, filter)) rules.push_back(finding.rule);
  return rules;
}

// One core is always busy.
struct Busy : TestRecording {
  Busy() { settings.interval_ns = 1000 * kMs; }
  void Repeat(int count, const Names& stack, uint32_t thread = 0) {
    for (int i = 0; i < count; ++i) Add(stack, 1, thread);
  }
};

TEST(Findings, ALibrarysTimeIsBlamedOnItsCaller) {
  Busy recording;
  recording.Repeat(90, {"start", "App.main", "Cart.total", "java.util.HashMap.get", "memcmp"});
  recording.Repeat(30, {"start", "App.main", "App.retry", "Cart.total"});
  recording.Repeat(80, {"start", "App.main", "App.log"});
  const std::vector<Finding> found = Find(recording);
  ASSERT_EQ(found.size(), 1U);
  EXPECT_EQ(found[0].claim, "Cart.total takes 60% of the CPU, 75% of that in HashMap.get.");
  EXPECT_EQ(found[0].evidence,
            "120 of 200 samples (±7%), 75% of them through App.main > Cart.total.");
  EXPECT_EQ(found[0].link.method, "Cart.total");
}

TEST(Findings, WithoutAHotMethodThePathIsNamedOrThatThereIsNone) {
  Busy spread;
  Busy flat;
  for (int i = 0; i < 20; ++i) {
    spread.Repeat(10, {"App.main", i < 15 ? "App.parse" : "App.log", "Rule.n" + std::to_string(i)});
    flat.Repeat(10, {"Job.n" + std::to_string(i)});
  }
  EXPECT_EQ(Find(spread).at(0).claim, "75% of the CPU is spread over what App.parse calls.");
  EXPECT_THAT(Rules(flat), ElementsAre("flat-profile"));
}

TEST(Findings, FewSamplesClaimNothingWhateverTheirWeights) {
  Busy recording;
  recording.Add({"App.main"}, 500);
  recording.Repeat(98, {"CompileBroker::invoke_compiler_on_method"});
  EXPECT_THAT(Rules(recording), ElementsAre("too-few-samples"));
  recording.settings.interval_ns = 0;
  EXPECT_THAT(Rules(recording), ElementsAre("jit-warm-up", "hot-method"));
}

TEST(Findings, WarmUpSaysWhenItEnds) {
  Busy recording;
  recording.threads[1].name = "C2 CompilerThre";
  recording.Repeat(40, {"libjvm.so+0x10"}, 1);
  recording.Repeat(160, {"App.main"});
  const Finding warm_up = Find(recording).at(0);
  EXPECT_THAT(warm_up.evidence, HasSubstr("--from 36.0s"));
  EXPECT_EQ(warm_up.link.range.value_or(TimeRange{}).length_ns(), 36'000 * kMs);
  EXPECT_THAT(Rules(recording, {.threads = {"*"}}), ElementsAre("hot-method"));
}

TEST(Findings, AFileWithoutTimesGetsNoTimeOrRate) {
  Busy recording;
  recording.settings.interval_ns = 1;
  recording.processes[0] = {.runtime = std::string(recording::kPprofSource)};
  recording.Repeat(40, {"libclrjit.so+0x10"});
  recording.Repeat(160, {"App.main"});
  EXPECT_THAT(Rules(recording), ElementsAre("jit-warm-up", "hot-method"));
  EXPECT_FALSE(Find(recording).at(0).link.range);
}

TEST(Findings, AnImportedFileIsNotCalledIdleNorGivenOurOptions) {
  Busy recording;
  recording.settings.interval_ns = kMs;
  recording.Repeat(8, {"App.main"});
  recording.end_ns = recording.settings.start_ns + 10'000 * kMs;
  recording.processes[0].trigger = "perf";
  EXPECT_THAT(Rules(recording), ElementsAre("idle-cpu", "too-few-samples"));
  recording.processes[0].trigger = recording::kImportedTrigger;
  EXPECT_THAT(Rules(recording), ElementsAre("too-few-samples"));
  EXPECT_EQ(Find(recording).at(0).evidence, "It takes 100, and this has 8. Record longer.");
}

TEST(Findings, CountsOfAnUnknownUnitAreNotCalledCpu) {
  Busy recording;
  recording.settings.interval_ns = 0;
  recording.processes[0] = {.runtime = std::string(recording::kPprofSource)};
  recording.Add({"App.main"}, 500);
  EXPECT_EQ(Find(recording).at(0).claim, "App.main takes 100% of the samples.");
  recording.processes[0].notes = {std::string(recording::kNotSamplesNote) + "goroutine/count."};
  EXPECT_THAT(Rules(recording), IsEmpty());
}

TEST(Findings, AGoProfileNamesNoLockAndMayHaveTheHolder) {
  TestEvents recording;
  recording.processes[0] = {.runtime = std::string(recording::kPprofSource)};
  recording.Post(Kind::kLock, {.weight = 2000 * kMs, .stack = {"main.hold"}});
  EXPECT_EQ(Find(recording).at(0).claim, "Threads waited 2s in main.hold.");
  recording.processes[0].notes = {std::string(recording::kHoldersNote)};
  EXPECT_EQ(Find(recording).at(0).claim,
            "Threads waited 2s for a lock that was held in main.hold.");
}

TEST(Findings, APoolIsNotStarvedByWhatAFileDoesNotSee) {
  const Names task = {"java.util.concurrent.ThreadPoolExecutor.runWorker", "Shop.load"};
  const auto starves = [&](const std::string& state, uint64_t other_ms) {
    TestEvents recording;
    recording.processes[0].trigger = recording::kImportedTrigger;
    recording.Wall(1, 0, 10'000, state, task);
    recording.Wall(2, 0, other_ms, state, task);
    return std::ranges::count(Rules(recording), "pool-starvation") != 0;
  };
  EXPECT_TRUE(starves("sleeping", 10'000));
  EXPECT_FALSE(starves("unknown", 10'000));
  EXPECT_FALSE(starves("sleeping", 500));
}

TEST(Findings, CollectionsMatterByTheirShareOrByOneLongPause) {
  TestEvents light;
  TestEvents heavy;
  TestEvents once;
  for (uint64_t second = 0; second < 10; ++second) {
    light.Collect(second * 1000, 90, "Allocation");
    heavy.Collect(second * 1000, 200, "Allocation");
  }
  once.Collect(3000, 600, "Allocation");
  EXPECT_THAT(Rules(light), IsEmpty());
  EXPECT_THAT(Find(heavy).at(0).claim, HasSubstr("for 20% of the time"));
  EXPECT_THAT(Find(once).at(0).claim, HasSubstr("for 600ms at 3.0s"));
}

TEST(Findings, AStormNeedsARateAndLinksToItsSeconds) {
  TestEvents steady;
  TestEvents burst;
  const auto post = [](TestEvents& recording, uint64_t at, uint64_t count) {
    recording.Post(
        Kind::kException,
        {.at = at, .weight = count, .stack = {"App.parse", "a.Bad"}, .texts = {"a.Bad"}});
  };
  for (uint64_t second = 0; second < 10; ++second) post(steady, second * 1000, 400);
  post(burst, 4500, 3000);
  EXPECT_THAT(Rules(steady), IsEmpty());
  const TimeRange range = Find(burst).at(0).link.range.value_or(TimeRange{});
  EXPECT_EQ(range.from_ns, burst.settings.start_ns + 4000 * kMs);
  EXPECT_EQ(range.length_ns(), 1000 * kMs);
}

TEST(Findings, ADeadlockIsNotAlsoToldAsContention) {
  TestEvents recording;
  recording.OpenWait(1, 2000, 70, 103, {"Shop.left"});
  recording.OpenWait(2, 3000, 80, 102, {"Shop.right"});
  EXPECT_THAT(Rules(recording), ElementsAre("deadlock"));
  EXPECT_THAT(Find(recording).at(0).claim, HasSubstr("since 3.0s"));
}

TEST(Findings, AShortWaitForALockIsNoFinding) {
  TestEvents recording;
  recording.Wait(1, 0, 900, 70, {"Shop.buy"});
  EXPECT_THAT(Rules(recording), IsEmpty());
  recording.Wait(2, 0, 900, 70, {"Shop.buy"});
  EXPECT_THAT(Rules(recording), ElementsAre("lock"));
}

TEST(Findings, APoolStarvesOnlyWhileNoThreadIsFree) {
  const std::string worker = "java.util.concurrent.ThreadPoolExecutor.runWorker";
  const auto rules = [&](const std::string& state, const Names& other_stack) {
    TestEvents recording;
    recording.Wall(1, 0, 10'000, "io", {worker, "Shop.load"});
    recording.Wall(2, 0, 10'000, state, other_stack);
    return Rules(recording);
  };
  const std::string take = "java.util.concurrent.LinkedBlockingQueue.take";
  EXPECT_THAT(rules("io", {worker, "Shop.load"}), ElementsAre("pool-starvation"));
  EXPECT_THAT(rules("running", {worker, "Shop.sum"}), ElementsAre("hot-wait"));
  EXPECT_THAT(rules("waiting", {worker, "Shop.consume", take}), ElementsAre("hot-wait"));
  EXPECT_THAT(rules("waiting", {worker, "java.util.concurrent.ThreadPoolExecutor.getTask"}),
              ElementsAre("hot-wait"));
}

TEST(Findings, ThrottlingAndExhaustionAreTold) {
  TestEvents recording;
  recording.Post(Kind::kExhausted, {.at = 1000, .texts = {"thread pool"}});
  recording.Read(0, "throttled_ns", 0);
  recording.Read(5000, "throttled_ns", 400 * kMs);
  EXPECT_THAT(Rules(recording), IsEmpty());
  recording.Read(9000, "throttled_ns", 900 * kMs);
  recording.Post(Kind::kExhausted, {.at = 2000, .texts = {"heap", "Java heap space"}});
  EXPECT_THAT(Rules(recording), ElementsAre("exhausted", "throttling"));
}

}  // namespace
}  // namespace hotwick::analysis
