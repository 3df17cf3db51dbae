#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "cli/views/report_json.h"
#include "cli/views/report_text.h"
#include "cli/views/screen.h"
#include "host/analysis/test_events.h"

namespace hotwick::cli {
namespace {

using analysis::Event;
using analysis::TestEvents;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;
using Kind = recording::EventKind;

constexpr uint64_t kUnknown = wire::kNotKnown;

std::string Details() {
  std::string registers = R"("rip":"0x7f01")";
  for (int number = 0; number < 17; ++number) registers += fmt::format(R"(,"r{}":"0x1")", number);
  std::string libraries = R"({"path":"/lib/libc.so.6","build_id":"c0ffee","start":"0x7f00"})";
  for (int number = 0; number < 40; ++number) {
    libraries += fmt::format(R"(,{{"path":"/lib/lib{}.so"}})", number);
  }
  return fmt::format(
      R"({{"cause":"signal","signal_name":"SIGSEGV","code":"SEGV_MAPERR","address":"0x8",)"
      R"("pc":"0x7f01","registers":{{{}}},"instruction":{{"bytes":"48 8b 07","text":"mov rax, [rdi]"}},)"
      R"("libraries":[{}],"ended_by":"SIGABRT","core_dumped":true,"memory_limit_bytes":4194304,)"
      R"("memory":[{{"time_ns":1000,"rss_bytes":1048576,"cgroup_bytes":1048576}},)"
      R"({{"time_ns":8000001000,"rss_bytes":3145728,"cgroup_bytes":4194304}}]}})",
      registers, libraries);
}

TestEvents Crashed(const TestEvents::Names& stack, const std::string& details = Details()) {
  TestEvents recording;
  recording.settings.cpu = true;
  recording.settings.groups = {0b1100};
  for (int second = 0; second < 9; ++second) {
    recording.Add({"Shop.main", second < 3 ? "Shop.early" : "Shop.late"}, 100);
    recording.samples.back().time_ns =
        recording.settings.start_ns + second * 1000 * TestEvents::kMs;
  }
  recording.Post(Kind::kException, {.at = 7500, .stack = {"Busy"}, .texts = {"Busy", "try later"}});
  recording.Collect(7000, 20, "Allocation Failure");
  for (const uint32_t thread : {1, 2}) {
    recording.Post(Kind::kThreadAtCrash,
                   {.thread = thread, .at = 8000, .stack = {"Pool.take"}, .texts = {"parked"}});
  }
  recording.Post(
      Kind::kCrash,
      {.at = 8000, .stack = stack, .texts = {"SIGSEGV", "", details}, .numbers = {11, 134}});
  return recording;
}

TEST(PostmortemText, TheReportLeadsWithEachPartOnOneScreen) {
  const std::string text = FormatReport(Crashed({"Shop.main", "Shop.parse", "strlen"}), {});
  EXPECT_THAT(text, StartsWith("! Process 100 crashed at 8.0s: SIGSEGV (SEGV_MAPERR) at address "
                               "0x8.\n  Its exit code was 134, by SIGABRT, and it dumped core.\n"));
  for (const char* part :
       {"pc 0x7f01: mov rax, [rdi]  [48 8b 07]\n   rip 0x7f01 ",
        "Stack of main (101)\n     0  strlen\n", "pool-1 (102) and 1 more: parked, at Pool.take",
        "c0ffee", "The last 5s: 600 samples, 1 exception, 1 collection\n 100.0%  Shop.late\n",
        "Busy, last 500ms before: try later", "young (Allocation Failure), paused 20ms",
        "1.0 MB to 4.0 MB, of a limit of 4.0 MB", "Hottest methods"}) {
    EXPECT_THAT(text, HasSubstr(part));
  }
  EXPECT_THAT(text, Not(HasSubstr("lib39.so")));
  EXPECT_LE(std::ranges::count(text, '\n'), Screen::kRows);
}

TEST(PostmortemText, OtherViewsShowAllOfItOrItsHeadline) {
  const TestEvents recording = Crashed({"Shop.main", "strlen"});
  EXPECT_THAT(FormatReport(recording, {.events = {Event::kCrash}}),
              AllOf(HasSubstr("lib39.so"), HasSubstr("pool-1 (102), pool-2 (103): parked")));
  EXPECT_THAT(FormatReport(recording, {.events = {Event::kCpu}}),
              AllOf(StartsWith("! Process 100 crashed"), Not(HasSubstr("Registers"))));
  EXPECT_THAT(FormatSummary(recording), AllOf(HasSubstr("strlen"), Not(HasSubstr("Registers"))));
  EXPECT_THAT(FormatReportJson(recording, {}), AllOf(StartsWith(R"({"crashes":[{"name":"SIGSEGV")"),
                                                     HasSubstr(R"("rule":"crash")")));
}

TEST(PostmortemText, RecursionIsFoldedAndTheProgramsFramesAreNeverCrowdedOut) {
  TestEvents::Names stack = {"Shop.main"};
  for (int times = 0; times < 400; ++times) stack.insert(stack.end(), {"Tree.walk", "Tree.visit"});
  for (int number = 0; number < 30; ++number) stack.push_back(fmt::format("native{}", number));
  EXPECT_THAT(FormatReport(Crashed(stack), {}),
              HasSubstr("     2  native27\n        (27 more frames)\n    30  Tree.visit\n"
                        "    31  Tree.walk\n        (these 2 frames are there 400 times in a row)\n"
                        "   830  Shop.main\n"));
}

TEST(PostmortemText, DamagedDetailsLeaveTheRest) {
  const std::string deep = R"({"memory":)" + std::string(200'000, '[') + std::string(200'000, ']');
  for (const std::string& details :
       {std::string("{"), std::string("[1]"), deep + R"(,"pc":1})",
        std::string(
            R"({"registers":[7],"libraries":3,"memory":[{"time_ns":-1},"x"],"pc":"\u001b"})")}) {
    const std::string text =
        FormatReport(Crashed({"strlen"}, details), {.events = {Event::kCrash}});
    EXPECT_THAT(text, AllOf(StartsWith("! Process 100 crashed at 8.0s: SIGSEGV."),
                            HasSubstr("strlen"), Not(HasSubstr("\x1b"))));
  }
}

TEST(PostmortemText, AKillHasItsEvidenceAndNoGlobHidesIt) {
  TestEvents recording;
  recording.Post(Kind::kCrash,
                 {.at = 3000,
                  .texts = {"OOM killer", "", R"({"cause":"oom_kill","evidence":"It counted."})"},
                  .numbers = {9, kUnknown}});
  analysis::ApplyFilter({.threads = {"nobody"}}, recording);
  EXPECT_THAT(FormatReport(recording, {}),
              StartsWith("! The kernel's OOM killer ended process 100 at 3.0s.\n  It counted.\n"));
}

TEST(PostmortemText, RunningOutOfMemoryIsToldOnce) {
  TestEvents recording;
  recording.Post(Kind::kExhausted, {.at = 2000, .texts = {"heap", "Java heap space"}});
  recording.Post(
      Kind::kOutOfMemory,
      {.at = 2000,
       .stack = {"Shop.main", "Shop.load"},
       .texts = {
           "heap", "Java heap space",
           R"j({"sites":[{"type":"byte[]","live_bytes":2097152,"place":"Cache.put (C.java:7)"}]})j"}});
  recording.Post(Kind::kOutOfMemory, {.at = 2100, .weight = 40, .stack = {"[dropped]"}});
  recording.Post(Kind::kSave, {.at = 2200, .texts = {"heap>90%", "the heap was 97% full"}});
  const std::string text = FormatReport(recording, {});
  EXPECT_THAT(text, StartsWith("! The runtime ran out of heap at 2.0s. It said so 41 times.\n"));
  EXPECT_EQ(text.find("ran out of"), text.rfind("ran out of"));
  EXPECT_THAT(text, HasSubstr("     0  Shop.load\n"));
  EXPECT_THAT(text, HasSubstr("2.0 MB  byte[] at Cache.put (C.java:7)\n"));
  EXPECT_THAT(text, HasSubstr("saved this at 2.2s, on 'heap>90%': the heap was 97% full.\n"));
  const std::string json = FormatReportJson(recording, {});
  EXPECT_THAT(json, HasSubstr("The largest live site is 2.0 MB of byte[], from Cache.put"));
  EXPECT_EQ(json.find(R"("rule":"exhausted")"), json.rfind(R"("rule":"exhausted")"));
}

TEST(PostmortemText, ARecordingWithoutADeathSaysSoOnlyIfAsked) {
  const TestEvents recording;
  EXPECT_THAT(FormatReport(recording, {}) + FormatReportJson(recording, {}),
              Not(HasSubstr("crash")));
  EXPECT_THAT(FormatReport(recording, {.events = {Event::kCrash}}),
              StartsWith("No process crashed"));
}

}  // namespace
}  // namespace hotwick::cli
