#include "host/recorder/crashes/deaths.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/clock.h"
#include "host/os/test_support.h"
#include "host/recorder/crashes/verdict.h"
#include "host/recording/reader.h"

namespace hotwick::recorder {
namespace {

using testing::HasSubstr;
using testing::Not;
using Stage = ExitWatch::Stage;

constexpr uint64_t kSecond = base::kNsPerSecond;
constexpr ExitStatus kKilled{SIGKILL, 137};

std::string NameOf(const Evidence& evidence) {
  const auto verdict = Judge(evidence);
  return verdict ? verdict->name : "no crash";
}

TEST(Verdict, ClaimsNoMoreThanTheEvidenceShows) {
  EXPECT_EQ(NameOf({kKilled, true}), "OOM killer");
  EXPECT_EQ(NameOf({std::nullopt, true}), "OOM killer");
  EXPECT_EQ(NameOf({kKilled, false}), "SIGKILL");
  EXPECT_THAT(Judge({kKilled, std::nullopt})->evidence, HasSubstr("No cgroup tells"));
  EXPECT_EQ(NameOf({ExitStatus{SIGXCPU, 152}, true}), "SIGXCPU");
  EXPECT_EQ(NameOf({std::nullopt, false}), "ended without notice");
  EXPECT_EQ(NameOf({}), "ended without notice");
}

TEST(Verdict, AnExitOrAnEndThatWasAskedForIsNoCrash) {
  EXPECT_EQ(NameOf({ExitStatus{0, 3}, true}), "no crash");
  EXPECT_EQ(NameOf({ExitStatus{SIGTERM, 143}}), "no crash");
  EXPECT_EQ(NameOf({.end_was_asked = true}), "no crash");
  EXPECT_EQ(NameOf({.status = kKilled, .end_was_asked = true}), "SIGKILL");
}

TEST(ExitWatch, ReadsAZombieAndLeavesItToItsParent) {
  const os::ChildProcess child;
  const ExitWatch watch(child.pid());
  EXPECT_EQ(watch.Read().stage, Stage::kAlive);
  child.Signal(SIGUSR1);
  const ExitStatus status{SIGUSR1, 128 + SIGUSR1};
  EXPECT_EQ(watch.Read().stage, Stage::kEnded);
  EXPECT_EQ(watch.Read().status, status);
  siginfo_t info{};
  EXPECT_EQ(waitid(P_PID, child.pid(), &info, WEXITED | WNOWAIT), 0);
}

TEST(ExitWatch, GivesTheRightStatusOrNoneOnceReaped) {
  std::optional<os::ChildProcess> child(std::in_place);
  const ExitWatch watch(child->pid());
  child.reset();
  EXPECT_EQ(watch.Read().stage, Stage::kEnded);
  EXPECT_EQ(watch.Read().status.value_or(kKilled), kKilled);
}

TEST(MemoryCurve, KeepsItsEndAndItsPeakInFixedRoom) {
  MemoryCurve curve;
  for (uint64_t at = 1; at <= 100'000; ++at) curve.Add({at, at == 777 ? 900U : 5U});
  const std::vector<MemoryReading> readings = curve.readings();
  EXPECT_LE(readings.size(), 2 * MemoryCurve::kRoom);
  EXPECT_TRUE(std::ranges::is_sorted(readings, {}, &MemoryReading::time_ns));
  EXPECT_EQ(readings[readings.size() - MemoryCurve::kRoom].time_ns, 100'001 - MemoryCurve::kRoom);
  EXPECT_EQ(std::ranges::max(readings, {}, &MemoryReading::rss_bytes).time_ns, 777);
}

// A real process, whose memory and cgroups are made up.
class DeathsTest : public testing::Test {
 protected:
  DeathsTest() {
    writer_.AddProcess({.pid = static_cast<uint32_t>(child_.pid())});
    writer_.AddThread({0, 8, "main"});
    Put(proc_ + "/statm", "900 256 0\n");
  }

  // In place, as the kernel's files change.
  void Put(const std::string& path, std::string_view text) const {
    std::ofstream(root_.Place(path)) << text;
  }

  void Version2() const {
    Put(proc_ + "/cgroup", "0::/pod/app\n");
    Put("sys/fs/cgroup/pod/memory.max", "5000\n");
    Put("sys/fs/cgroup/pod/memory.current", "4000\n");
    Put("sys/fs/cgroup/pod/app/memory.max", "max\n");
    CountKills(2);
  }
  void CountKills(int kills) const {
    Put("sys/fs/cgroup/pod/app/memory.events", fmt::format("oom 9\noom_kill {}\n", kills));
  }

  void Watch() { deaths_.Watch(writer_, 0, child_.pid(), now_ns_); }
  void Pass(uint64_t time_ns) { deaths_.Tick(now_ns_ += time_ns); }

  std::string Kill() {
    child_.Signal(SIGKILL);
    deaths_.OnSessionEnd(0, false, now_ns_);
    return Events();
  }

  // Each event's name, numbers and details.
  std::string Events() {
    EXPECT_EQ(deaths_.pending(), 0);
    EXPECT_TRUE(writer_.Finish(1));
    const auto read = recording::ReadRecording(root_.Place("a.wick"));
    std::string text;
    for (const recording::TimedEvent& event : read->events) {
      text += fmt::format("{} {} {} {}\n", read->texts[event.texts[0]], event.numbers[0],
                          static_cast<int64_t>(event.numbers[1]), read->texts[event.texts[2]]);
    }
    return text;
  }

  const os::ChildProcess child_;
  const os::ScratchFolder root_;
  const std::string proc_ = fmt::format("proc/{}", child_.pid());
  recording::Writer writer_{
      os::Fd(open(root_.Place("a.wick").c_str(), O_WRONLY | O_CREAT, 0600)), "a.wick", {}};
  Deaths deaths_{root_.path()};
  uint64_t now_ns_ = base::MonotonicNs();
};

TEST_F(DeathsTest, Version2ShowsTheOomKillerAndTheTightestLimit) {
  Version2();
  Watch();
  CountKills(3);
  // The count comes before the signal.
  Pass(kSecond);
  const std::string events = Kill();
  EXPECT_THAT(events, HasSubstr(R"(OOM killer 9 137 {"cause":"oom_kill")"));
  EXPECT_THAT(events, HasSubstr(R"("rss_bytes":1048576,"cgroup_bytes":4000}],)"
                                R"("memory_limit_bytes":5000})"));
}

TEST_F(DeathsTest, Version1ShowsItInAGroupThatTheProcessWasMovedTo) {
  Put(proc_ + "/cgroup", "4:memory:/\n0::/\n");
  Put("sys/fs/cgroup/memory/memory.oom_control", "oom_kill_disable 0\noom_kill 7\n");
  Put("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
  Put("sys/fs/cgroup/memory/app/memory.oom_control", "oom_kill_disable 0\noom_kill 0\n");
  Watch();
  Put(proc_ + "/cgroup", "4:memory:/app\n0::/\n");
  Pass(kSecond);
  Put("sys/fs/cgroup/memory/app/memory.oom_control", "oom_kill_disable 0\noom_kill 1\n");
  const std::string events = Kill();
  EXPECT_THAT(events, HasSubstr("OOM killer"));
  EXPECT_THAT(events, Not(HasSubstr("memory_limit_bytes")));
}

TEST_F(DeathsTest, AnOomKillThatItOutlivedWasAnothers) {
  Version2();
  Watch();
  CountKills(3);
  Pass(kSecond);
  Pass(kSecond);
  EXPECT_THAT(Kill(), testing::AllOf(HasSubstr("SIGKILL 9 137"), HasSubstr("counted no OOM kill")));
}

TEST_F(DeathsTest, ACgroupThatHasGoneTellsNothing) {
  Version2();
  Watch();
  Put("sys/fs/cgroup/pod/app/memory.events", "");
  EXPECT_THAT(Kill(), HasSubstr("No cgroup tells"));
}

TEST_F(DeathsTest, AProcessThatOutlivesItsSessionHasNoEvent) {
  Watch();
  deaths_.OnSessionEnd(0, false, now_ns_);
  EXPECT_EQ(Kill(), "");
}

TEST_F(DeathsTest, TheAgentsReportWaitsForTheStatusAndIsTheOnlyEvent) {
  Watch();
  deaths_.Report(0, {.time_ns = 5, .name = "SIGSEGV", .signal = 11, .details = R"({"pc":"0x1"})"});
  deaths_.OnSessionEnd(0, true, now_ns_);
  EXPECT_EQ(deaths_.pending(), 1);
  child_.Signal(SIGKILL);
  Pass(1);
  EXPECT_THAT(Events(), testing::StartsWith(
                            R"(SIGSEGV 11 137 {"pc":"0x1","fault_ns":5,"ended_by":"SIGKILL",)"));
}

TEST_F(DeathsTest, TheAgentsReportDoesNotWaitForEver) {
  Watch();
  deaths_.Report(0, {.name = "SIGSEGV", .signal = 11});
  Pass(3600 * kSecond);
  EXPECT_THAT(Kill(), testing::MatchesRegex("SIGSEGV 11 -1 [^\n]*\n"));
}

}  // namespace
}  // namespace hotwick::recorder
