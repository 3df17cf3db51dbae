#include <gtest/gtest.h>

#include <sstream>

#include "cli/views/report_text.h"
#include "cli/views/screen.h"
#include "cli/views/threads_text.h"
#include "host/analysis/test_events.h"
#include "host/os/text.h"

namespace hotwick::cli {
namespace {

using analysis::Event;
using analysis::TestEvents;
using Kind = recording::EventKind;

constexpr uint64_t kMs = TestEvents::kMs;

// Without its findings and its process.
std::string ViewOf(const TestEvents& recording, Event event) {
  const std::string text = FormatReport(recording, {.events = {event}});
  return text.substr(text.find("\n\n", text.find("Process 100, ")) + 2);
}

testing::AssertionResult Has(const std::string& text, std::string_view part) {
  return testing::AssertionResult(text.find(part) != std::string::npos) << text;
}

// Every table overflows, and every name is `name` and a number.
TestEvents Crowded(const std::string& name) {
  TestEvents recording;
  for (uint32_t row = 0; row < 30; ++row) {
    const std::string text = name + std::to_string(row);
    const auto thread = static_cast<uint32_t>(recording.threads.size());
    recording.threads.push_back({0, 200 + row, text + "x"});
    recording.Add({"App.main", text}, 10, thread);
    recording.Wall(thread, 0, 1000, "io", {"App.main", text, "java.io.Stream.read"});
    recording.Post(Kind::kLock, {thread, 0, 10, 10 * kMs, {text}, {text}, {row, 101, 1}});
    recording.Post(Kind::kLockHolder, {0, 0, 0, 10 * kMs, {text}, {text}, {row, 1}});
    recording.Throw(1, {text}, {text, text, text});
    recording.Post(Kind::kGc, {0, row, 1, 1, {}, {text, text, text}, {kMs, 9, 1}});
    recording.Post(Kind::kPause, {0, row, 5, 1, {}, {text}});
    recording.Post(Kind::kCompile, {0, row, 1, 1, {}, {text, text}, {100}});
    for (const char* counter : {"cpu_ns", "throttled_ns", "heap_bytes", "pool_queue"}) {
      recording.Read(row * uint64_t{250}, counter, row * kMs);
    }
  }
  recording.settings.cpu = recording.settings.live = true;
  recording.settings.alloc_interval_bytes = 1 << 19;
  return recording;
}

TEST(EventViews, LocksShowEachWaiterWithItsHolder) {
  TestEvents recording;
  recording.Wait(0, 0, 300, 7, {"Shop.buy"});
  recording.Wait(1, 0, 100, 7, {"Shop.sell"});
  recording.Hold(2, 0, 200, 7, {"Shop.restock", "java.lang.Thread.sleep"});
  EXPECT_EQ(ViewOf(recording, Event::kLocks), R"(400ms waited for locks in 10s: 2 waits on 2 threads

 Share  Waited     Waits  Longest  Locks, and where threads waited
 75.0%   300ms         1    300ms  Shop$Lock at Shop.buy
         150ms  while the holder was in Shop.restock > Thread.sleep
 25.0%   100ms         1    100ms  Shop$Lock at Shop.sell
          50ms  while the holder was in Shop.restock > Thread.sleep

 Share  Waited     Waits  Longest  Threads  Locks  Types
100.0%   400ms         2    300ms        2      1  Shop$Lock

 Share  Waiters' call paths
 75.0%  Shop.buy
 25.0%  Shop.sell

Lost: 0 dropped, 0 broken, 0 unnamed
Holders: Their stacks are known for 50.0% of the waiting.
)");
  EXPECT_TRUE(Has(ViewOf(recording, Event::kLockHolders),
                  "100.0%   200ms  Shop$Lock at Shop.restock > Thread.sleep\n"));
}

TEST(EventViews, AWaitInsideALibraryIsNotBlamedOnItsPrimitive) {
  TestEvents recording;
  recording.Post(Kind::kLock, {.lasts = 1,
                               .weight = 5 * kMs,
                               .stack = {"java.util.concurrent.Queue.take",
                                         "java.util.concurrent.locks.Lock.lock",
                                         "jdk.internal.misc.Unsafe.park"}});
  EXPECT_TRUE(
      Has(ViewOf(recording, Event::kLocks), "~5      1ms  [unknown] at Queue.take > Lock.lock"));
}

TEST(EventViews, LongNamesTakeASecondLine) {
  TestEvents recording;
  recording.Post(Kind::kLock, {.lasts = 1,
                               .weight = kMs,
                               .stack = {"a.AbstractProtocol$ConnectionHandler.register"},
                               .texts = {"a.AbstractProtocol$ConnectionHandler"}});
  EXPECT_TRUE(Has(ViewOf(recording, Event::kLocks),
                  "  a.AbstractProtocol$ConnectionHandler\n" + std::string(37, ' ') +
                      "at AbstractProtocol$ConnectionHandler.register\n"));
}

TEST(EventViews, AStormsSitesAreEstimatesAndItsTypesAreNot) {
  TestEvents recording;
  recording.Throw(9000, {"Shop.parse"}, {"a.Bad", "not a number", "Shop.buy"});
  const std::string view = ViewOf(recording, Event::kExceptions);
  EXPECT_TRUE(view.starts_with(R"(9,000 exceptions in 10s, 900/s, of 1 type

 Share       Count  What was thrown, and where
100.0%      ~9,000  a.Bad at Shop.parse
                      "not a number"
                      caught in Shop.buy

 Share       Count  Types
100.0%       9,000  a.Bad
)")) << view;
}

TEST(EventViews, TheRuntimeTellsWhatStoppedAndStarvedTheProgram) {
  TestEvents recording;
  recording.Post(Kind::kVmInit, {.at = 50});
  recording.Collect(1000, 100, "Allocation");
  recording.Post(Kind::kExhausted, {.at = 2000, .texts = {"heap", "Java heap space"}});
  recording.Post(Kind::kLost, {.weight = 3, .texts = {"class_load"}});
  for (const uint64_t second : {0, 1, 2}) {
    recording.Read(second * 1000, "throttled_ns", second * 200 * kMs);
    recording.Read(second * 1000, "pool_queue", 0);
  }
  const std::string view = ViewOf(recording, Event::kRuntime);
  EXPECT_TRUE(Has(view, "1 collection paused it for 100ms (1.0%), at most 100ms at 1.00s\n"));
  EXPECT_TRUE(Has(view, "8.0 MB  young: Allocation\n"));
  EXPECT_TRUE(Has(view, "VM: initialised at 0.05s\n"));
  EXPECT_TRUE(Has(view, "Exhausted: heap at 2.00s: Java heap space\n"));
  EXPECT_TRUE(Has(view, "Throttled: Its cgroup was held for 400ms"));
  EXPECT_TRUE(Has(view, "Lost: 3 class_load\n"));
  EXPECT_FALSE(Has(view, "queue"));
}

TEST(EventViews, SayWhenNothingWasSeen) {
  const std::string report = FormatReport(TestEvents(), {});
  for (const char* part : {"No wait for a lock", "No exception", "No event of the runtime"}) {
    EXPECT_TRUE(Has(report, part));
  }
}

TEST(EventViews, EachFitsOneScreenAndSoDoAllTogether) {
  const TestEvents recording = Crowded("Shop.method");
  const std::string all = FormatReport(recording, {});
  EXPECT_LE(std::ranges::count(all.substr(all.find("Process 100, ")), '\n'), 45);
  EXPECT_LE(std::ranges::count(all, '\n'), 50) << all;
  EXPECT_EQ(FormatSummary(recording), FormatReport(recording, {}));
  for (const Event event : analysis::RecordedEvents(recording.settings)) {
    EXPECT_LE(std::ranges::count(ViewOf(recording, event), '\n'), 48) << ViewOf(recording, event);
    EXPECT_LE(std::ranges::count(FormatReport(recording, {.events = {event}}), '\n'), 50);
  }
}

TEST(EventViews, KeepTheTargetsTextHarmlessAndInsideTheScreen) {
  TestEvents recording = Crowded("\x1b[2J\n\xff" + std::string(300, 'x') + "<計算.計算>.計算");
  recording.OpenWait(3, 0, 70, 201, {"Shop.left"});
  recording.OpenWait(4, 0, 80, 200, {"Shop.right"});
  std::string text = FormatReport(recording, {}) + FormatThreads(recording, {});
  for (const Event event : analysis::RecordedEvents(recording.settings))
    text += ViewOf(recording, event);
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    EXPECT_EQ(os::TerminalSafe(line), line);
    EXPECT_LE(os::Columns(line), Screen::kColumns) << line;
  }
}

}  // namespace
}  // namespace hotwick::cli
