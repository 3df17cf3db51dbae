#include "cli/views/threads_text.h"

#include <gtest/gtest.h>

#include "host/analysis/test_events.h"

namespace hotwick::cli {
namespace {

using analysis::TestEvents;
using Kind = recording::EventKind;

// Without its first two lines.
std::string Body(const TestEvents& recording, ThreadsStyle style = {}) {
  const std::string text = FormatThreads(recording, style);
  return text.substr(text.find("\n\n") + 2);
}

uint32_t AddThread(TestEvents& recording, uint32_t tid, std::string_view name) {
  recording.threads.push_back({0, tid, std::string(name)});
  return static_cast<uint32_t>(recording.threads.size() - 1);
}

TEST(Threads, ADeadlockComesFirst) {
  TestEvents recording;
  recording.Wall(0, 0, 10'000, "sleeping", {"start_thread", "App.main", "java.lang.Thread.sleep"});
  recording.OpenWait(1, 0, 7, 103, {"Shop.left"});
  recording.OpenWait(2, 0, 8, 102, {"Shop.right"});
  EXPECT_EQ(FormatThreads(recording, {}), R"(3 threads: 2 deadlocked, 1 sleeping
Process 100, HotSpot 21, launched, perf: java App

Deadlock: 2 threads wait for each other.
  pool-1 (102) waits for Shop$Lock, held by pool-2 (103)
    at Shop.left
  pool-2 (103) waits for Shop$Lock, held by pool-1 (102)
    at Shop.right

pool-1 (102) is deadlocked
  holds Shop$Lock, which 1 thread waits for
  waits for Shop$Lock, held by pool-2 (103)
    Shop.left

pool-2 (103) is deadlocked
  holds Shop$Lock, which 1 thread waits for
  waits for Shop$Lock, held by pool-1 (102)
    Shop.right

main (101) is sleeping
    java.lang.Thread.sleep
    App.main
)");
}

TEST(Threads, AreWhereTheyWereLastSeen) {
  TestEvents recording;
  recording.Wall(0, 0, 9'000, "sleeping", {"App.before"});
  recording.Wall(0, 9'000, 10, "running", {"App.now"});
  recording.Wall(0, 9'010, 10, "running", {"[unsampled]"});
  recording.Wall(0, 9'020, 10, "running", {"App.main", "[unknown caller]", "[kernel]"});
  recording.Wall(0, 9'030, 10, "blocked", {"App.next", "Safepoint::block"});
  recording.Wall(AddThread(recording, 0, "[no thread]"), 0, 10, "running", {"[unsampled]"});
  EXPECT_EQ(Body(recording), "main (101) is running\n    App.now\n");
}

TEST(Threads, AHolderIsShownWithItsLock) {
  TestEvents recording;
  recording.Wall(0, 0, 9'000, "sleeping", {"Shop.restock", "java.lang.Thread.sleep"});
  recording.Hold(0, 8'000, 10, 7, {"Shop.restock"});
  recording.Wall(0, 9'000, 10, "running", {"App.elsewhere"});
  recording.OpenWait(1, 0, 7, 101, {"Shop.buy"});
  recording.OpenWait(2, 0, 7, 101, {"Shop.buy"});
  EXPECT_EQ(Body(recording), R"(main (101) is sleeping
  holds Shop$Lock, which 2 threads wait for
    java.lang.Thread.sleep
    Shop.restock

2 threads are blocked: pool-1 (102), pool-2 (103)
  wait for Shop$Lock, held by main (101)
    Shop.buy
)");
}

TEST(Threads, ALockThatChangesHandsHasOneHolder) {
  TestEvents recording;
  recording.Wall(0, 0, 10'000, "running", {"Shop.restock"});
  recording.Hold(0, 8'000, 10, 7, {"Shop.restock"});
  recording.Hold(2, 9'000, 10, 7, {"Shop.restock"});
  recording.OpenWait(1, 0, 7, 103, {"Shop.buy"});
  recording.OpenWait(2, 0, 7, 101, {"Shop.buy"});
  EXPECT_EQ(Body(recording), R"(main (101) is running
  holds Shop$Lock, which 2 threads wait for
    Shop.restock

2 threads are blocked: pool-1 (102), pool-2 (103)
  wait for Shop$Lock, held by main (101)
    Shop.buy
)");
}

TEST(Threads, OnlyTheRuntimesIdleOnesLoseTheirStacks) {
  TestEvents recording;
  recording.Wall(1, 0, 10, "waiting", {"java.util.concurrent.ThreadPoolExecutor.getTask"});
  for (const uint32_t number : {0, 1}) {
    const uint32_t thread = AddThread(recording, 200 + number, "GC#" + std::to_string(number));
    recording.Wall(thread, 0, 10, "waiting", {"Worker::run"});
  }
  EXPECT_EQ(Body(recording), R"(pool-1 (102) is idle
    java.util.concurrent.ThreadPoolExecutor.getTask

Idle in the runtime: GC#* ×2
)");
  EXPECT_TRUE(Body(recording, {.full = true})
                  .starts_with("2 threads are idle: GC#0 (200), GC#1 (201)\n    Worker::run\n"));
}

TEST(Threads, VirtualOnesAreCountedByTheLastLook) {
  TestEvents recording;
  const uint32_t all = AddThread(recording, 0, recording::kVirtualThreadsName);
  recording.Post(Kind::kWall, {all, 0, 50, 45, {"App.gone"}, {"sleeping"}});
  recording.Post(Kind::kWall, {all, 50, 20, 600, {"Shop.buy"}, {"blocked"}});
  // The others began to wait before the recording.
  recording.OpenWait(all, 0, 7, 101, {"Shop.buy"});
  EXPECT_EQ(Body(recording), R"(300 virtual threads are blocked
  wait for Shop$Lock, held by main (101)
    Shop.buy
)");
}

TEST(Threads, ADeepStackIsCutPastTheProgramsOwnFrame) {
  TestEvents::Names stack(10, "App.outer");
  stack.emplace_back("App.own");
  stack.insert(stack.end(), 40, "java.io.Stream.read");
  TestEvents recording;
  recording.Wall(0, 0, 10, "io", stack);
  EXPECT_TRUE(
      Body(recording).ends_with("App.own\n    App.outer\n    App.outer\n    App.outer\n    … 7 "
                                "callers; --full shows them\n"));
  EXPECT_EQ(std::ranges::count(Body(recording, {.full = true}), '\n'), 52);
}

}  // namespace
}  // namespace hotwick::cli
