#include "host/recording/excerpt.h"

#include <fcntl.h>
#include <gtest/gtest.h>

#include <array>

#include "host/recording/in_use.h"
#include "host/recording/reader.h"
#include "host/recording/recent_blocks.h"
#include "host/recording/writer.h"

namespace hotwick::recording {
namespace {

constexpr uint64_t kSecond = 1'000'000'000;

class Excerpts : public testing::Test {
 protected:
  Excerpts() {
    writer_.CopyTo(recent_);
    thread_ = writer_.AddThread({writer_.AddProcess({.pid = 7}), 8, "main"});
  }

  std::array<uint32_t, 1> Stack(const std::string& name) { return {writer_.AddFrame({name})}; }

  // Each second but the first ends a segment.
  void Flush(uint64_t second) {
    ASSERT_TRUE(writer_.Flush(second * kSecond));
    recent_.ForgetOld(second * kSecond);
  }

  Recording Read(uint64_t end_second, uint32_t collections_before = 0) {
    const Excerpt excerpt{.settings = settings_,
                          .start_ns = recent_.since_ns(),
                          .end_ns = end_second * kSecond,
                          .parts = {{0, {{.pid = 7, .cpu_ns = 5}, collections_before}}},
                          .events = {{.time_ns = end_second * kSecond, .texts = {"why"}}}};
    std::string bytes = *EncodeHead(excerpt);
    for (const auto& segment : recent_.WholeSegments()) bytes += *segment;
    return *ParseRecording(bytes + *EncodeTail(excerpt), "excerpt");
  }

  Settings settings_{.interval_ns = 1};
  RecentBlocks recent_{2 * kSecond};
  Writer writer_{std::move(*os::Open("/dev/null", O_WRONLY)), "nowhere", settings_};
  uint32_t thread_ = 0;
};

TEST_F(Excerpts, AreWholeAndBeginWhereTheyAreCut) {
  for (uint64_t second = 1; second <= 10; ++second) {
    writer_.AddCpuSample(second * kSecond - 1, thread_, Stack("on time"), 1);
    writer_.AddCpuSample(second * kSecond / 2, thread_, Stack("late"), 1);
    Flush(second);
  }
  const Recording recording = Read(10);
  EXPECT_EQ(recording.integrity, Integrity::kComplete);
  EXPECT_EQ(recording.settings.start_ns, 8 * kSecond);
  EXPECT_EQ(recording.end_ns, 10 * kSecond);
  EXPECT_EQ(recording.samples.size(), 2);
  ASSERT_EQ(recording.processes.size(), 1);
  EXPECT_EQ(recording.processes[0].cpu_ns, 5);
  ASSERT_EQ(recording.events.size(), 1);
  EXPECT_EQ(recording.events[0].kind, EventKind::kSave);
  EXPECT_EQ(recording.texts[recording.events[0].texts[0]], "why");
}

TEST_F(Excerpts, CutAWaitThatBeganEarlierAndKeepACallWhole) {
  for (uint64_t second = 1; second <= 9; ++second) Flush(second);
  for (const EventKind kind : {EventKind::kLock, EventKind::kHit}) {
    writer_.AddEvent({kind, 6 * kSecond, 4 * kSecond, 400, thread_}, {}, Stack("waits"));
    writer_.AddEvent({kind, 6 * kSecond, kSecond, 100, thread_}, {}, Stack("is over"));
  }
  Flush(10);
  const Recording recording = Read(10);
  ASSERT_EQ(recording.events.size(), 3);
  EXPECT_EQ(recording.events[0].kind, EventKind::kHit);
  EXPECT_EQ(recording.events[0].duration_ns, 4 * kSecond);
  EXPECT_EQ(recording.events[1].time_ns, 8 * kSecond);
  EXPECT_EQ(recording.events[1].duration_ns, 2 * kSecond);
  EXPECT_EQ(recording.events[1].weight, 200);
}

TEST_F(Excerpts, CountOnlyTheirOwnObjectsAndCollections) {
  for (uint32_t second = 1; second <= 10; ++second) {
    const uint64_t time_ns = second * kSecond - 1;
    writer_.AddAllocation({time_ns, thread_, 0, 16, 16, second, second - 1}, Stack("byte[]"));
    if (second == 10) writer_.AddObjectEnds({0, time_ns, {{1}}});
    writer_.AddSweep({.time_ns = time_ns, .last_object = second, .collections = second});
    Flush(second);
  }
  const Recording recording = Read(10, 8);
  ASSERT_EQ(recording.allocations.size(), 2);
  EXPECT_EQ(recording.allocations[0].fate, Fate::kAlive);
  EXPECT_EQ(recording.allocations[0].survived, 2);
  EXPECT_EQ(recording.allocations[0].collections_before, 0);
  ASSERT_EQ(recording.sweeps.size(), 2);
  EXPECT_EQ(recording.sweeps.back().collections, 2);
}

TEST_F(Excerpts, KeepTheirNamesWhileTheWriterForgetsAndReusesIndexes) {
  const auto lasting = Stack("lasting");
  InUse in_use{.threads = {thread_}};
  in_use.AddFrames(lasting);
  uint32_t highest = 0;
  for (uint32_t round = 0; round < 20'000; ++round) {
    const std::string name = std::to_string(round);
    const std::array stack{lasting[0], Stack(name)[0]};
    highest = std::max(highest, stack[1]);
    writer_.AddCpuSample(1, writer_.AddThread({0, round, name}), stack, 1);
    if (writer_.IsCrowded()) writer_.KeepOnly(in_use);
  }
  Flush(1);
  Flush(2);
  EXPECT_LT(highest, 2000);
  const Recording recording = Read(2);
  ASSERT_EQ(recording.samples.size(), 20'000);
  for (const CpuSample& sample : recording.samples) {
    const StackNode& leaf = recording.stacks[sample.stack];
    ASSERT_EQ(recording.frames[leaf.frame].name, recording.threads[sample.thread].name);
    ASSERT_EQ(recording.frames[recording.stacks[leaf.parent].frame].name, "lasting");
  }
}

}  // namespace
}  // namespace hotwick::recording
