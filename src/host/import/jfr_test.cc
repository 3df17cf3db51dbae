#include "host/import/jfr.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "host/import/jfr_cursor.h"
#include "host/import/jfr_test_file.h"

namespace hotwick::imports::jfr::testing {
namespace {

using recording::FrameKind;
using recording::Integrity;
using recording::Recording;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

Recording Read(const std::string& bytes) {
  const Result<Recording> recording = ParseJfr(bytes, "a.jfr");
  EXPECT_TRUE(recording) << recording.error().message;
  return recording ? *recording : Recording{};
}

std::string Refusal(const std::string& bytes) {
  const Result<Recording> recording = ParseJfr(bytes, "a.jfr");
  return recording ? "" : recording.error().message;
}

std::string Spell(const Recording& recording, uint32_t stack) {
  const auto [parent, frame] = recording.stacks.at(stack);
  return (parent == recording::kNoStack ? "" : Spell(recording, parent) + ";") +
         recording.frames.at(frame).name;
}

std::vector<uint64_t> Weights(const auto& samples) {
  std::vector<uint64_t> weights;
  weights.reserve(samples.size());
  for (const auto& sample : samples) weights.push_back(sample.weight);
  return weights;
}

TestChunk JdkChunk(std::string_view period, int samples) {
  TestChunk chunk;
  chunk.Set("jdk.ExecutionSample", "period", period);
  chunk.Set("jdk.NativeMethodSample", "period", "20 ms");
  while (samples-- > 0) chunk.Sample(chunk.Stack({{"App", "main"}}), "STATE_RUNNABLE");
  return chunk;
}

TEST(Jfr, ReadsAsyncProfilersEvents) {
  const Recording read = Read(AsyncProfilerChunk().Bytes());
  EXPECT_EQ(read.integrity, Integrity::kComplete);
  EXPECT_EQ(read.settings.interval_ns, 10'000'000);
  EXPECT_EQ(read.settings.alloc_interval_bytes, 1024);
  EXPECT_THAT(read.samples, ElementsAre(recording::CpuSample{kStartNs + 5000, 0, 1, 1}));
  EXPECT_THAT(read.threads, ElementsAre(recording::Thread{0, 7, "main"}));
  EXPECT_THAT(read.frames,
              Contains(recording::Frame{
                  .name = "shop.Cart.total", .form = recording::CodeForm::kInlined, .line = 42}));
  EXPECT_THAT(Weights(read.allocations), ElementsAre(1024));
  EXPECT_EQ(Spell(read, read.allocations.at(0).stack),
            "shop.App.main;shop.Cart.total;java.lang.String[][]");
  // Four samples of 30 ms, and the part of a wait that is within the recording.
  EXPECT_THAT(Weights(read.events), ElementsAre(12, 200'000));
  EXPECT_THAT(read.texts, ElementsAre("", "waiting", "java.util.concurrent.locks.ReentrantLock"));
  EXPECT_THAT(read.processes.at(0).notes, ElementsAre(HasSubstr("Not shown: 1 profiler.Malloc;")));
}

TEST(Jfr, TellsAsyncProfilersNativeFramesAndFailures) {
  TestChunk chunk;
  chunk.Sample(chunk.Stack({{"", "schedule", "Kernel"},
                            {"libz.so.1", "/lib/libz.so.1", "Native"},
                            {"libc.so.6", "read", "Native"},
                            {"libjvm.so", "os::read", "C++"},
                            {"", "unknown", "Native"},
                            {"App$$Lambda$4.0x00007f31c8001660", "run"},
                            {"", "break_compiled", "Native"}}));
  const Recording read = Read(chunk.Bytes());
  EXPECT_EQ(Spell(read, read.samples.at(0).stack),
            "[broken: break_compiled];App$$Lambda.run;[unknown];os::read;read;libz.so.1;schedule");
  std::vector<FrameKind> kinds;
  for (const recording::Frame& frame : read.frames) kinds.push_back(frame.kind);
  using enum FrameKind;
  EXPECT_THAT(kinds, ElementsAre(kKernel, kNative, kNative, kRuntime, kMarker, kManaged, kMarker));
  EXPECT_TRUE(read.frames.at(1).unnamed);
  EXPECT_EQ(read.settings.interval_ns, 0);
}

TEST(Jfr, TakesOlderWallSamplesForWhatTheyAre) {
  TestChunk first;
  first.Set("jdk.ActiveRecording", "version", "2.9");
  first.Set("jdk.ActiveRecording", "event", "wall");
  first.Set("jdk.ExecutionSample", "interval", "0");
  first.Sample(first.Stack({{"App", "main"}}), "STATE_RUNNABLE");
  TestChunk second;  // Only the first has the settings.
  second.Sample(second.Stack({{"App", "nap"}}), "STATE_SLEEPING");
  const Recording read = Read(first.Bytes() + second.Bytes());
  EXPECT_FALSE(read.settings.cpu);
  EXPECT_EQ(read.settings.interval_ns, 50'000'000);
  EXPECT_THAT(read.texts, ElementsAre("", "running", "waiting"));
  EXPECT_EQ(Spell(read, read.events.at(1).stack), "App.nap");
}

TEST(Jfr, GivesNoTimeToSamplesOfACounter) {
  TestChunk chunk;
  chunk.Set("jdk.ActiveRecording", "version", "4.0");
  chunk.Set("jdk.ActiveRecording", "event", "cache-misses");
  chunk.Set("jdk.ExecutionSample", "interval", "1000000");
  chunk.Sample(chunk.Stack({{"App", "main"}}));
  const Recording read = Read(chunk.Bytes());
  EXPECT_EQ(read.settings.interval_ns, 0);
  EXPECT_THAT(read.processes.at(0).notes, Contains(HasSubstr("count cache-misses, not CPU time")));
}

TEST(Jfr, KeepsTimesWhenThePeriodChanges) {
  const Recording read = Read(JdkChunk("20 ms", 1).Bytes() + JdkChunk("10 ms", 1).Bytes() +
                              JdkChunk("15 ms", 2).Bytes());
  EXPECT_EQ(read.settings.interval_ns, 10'000'000);
  EXPECT_THAT(Weights(read.samples), ElementsAre(2, 1, 2, 1));
}

// As with asprof --jfrsync, where the samples follow in chunks of their own.
TEST(Jfr, MakesNoWallTimeOfWaitsAlone) {
  TestChunk jdk = JdkChunk("1 ms", 0);
  jdk.Set("jdk.ExecutionSample", "enabled", "false");
  jdk.Event("jdk.ThreadPark", Numbers({kStartTicks, 50'000, 0, 0, 0}));
  const Recording read = Read(jdk.Bytes() + AsyncProfilerChunk().Bytes());
  EXPECT_EQ(read.settings.interval_ns, 10'000'000);
  EXPECT_THAT(Weights(read.events), ElementsAre(12, 200'000));
  EXPECT_THAT(read.processes.at(0).notes, Contains(HasSubstr("1 jdk.ThreadPark")));
}

TEST(Jfr, ThinsRunningTimeAndKeepsItsSum) {
  constexpr int kSamples = 20'000;
  const Recording read = Read(JdkChunk("10 ms", kSamples).Bytes());
  uint64_t sum = 0;
  for (const uint64_t weight : Weights(read.events)) sum += weight;
  EXPECT_NEAR(static_cast<double>(sum), kSamples, 3);
  EXPECT_LT(read.events.size(), kSamples * 2 / 3);
}

TEST(Jfr, ReadsEveryFormOfText) {
  TestChunk chunk;
  for (const std::string& message :
       {Numbers({4, 3, 0xf6, 0xd83d, 0xde00}), Numbers({5, 1}) + "\xdf",
        Text("\xed\xa0\xb5\xed\xbb\x91"),
        Numbers({2, chunk.Constant("java.lang.String", Text("pooled"))}), Numbers({2, 9})}) {
    chunk.Event("jdk.JavaExceptionThrow",
                Numbers({kStartTicks}) + message + Numbers({chunk.Class("B")}));
  }
  EXPECT_THAT(Read(chunk.Bytes()).texts, ElementsAre("", "B", "ö😀", "ß", "𝛑", "pooled"));
}

TEST(Jfr, ReadsNumbersOfEveryLength) {
  for (int shift = 0; shift < 64; ++shift) {
    const uint64_t value = uint64_t{0xdeadbeefcafef00d} >> shift;
    const std::string bytes = Numbers({value, UINT64_MAX});
    const size_t size = Numbers({value}).size();
    EXPECT_EQ(Cursor(bytes, 0, size).Number(), value);
    Cursor cut(bytes, 0, size - 1);
    cut.Number();
    EXPECT_TRUE(cut.failed());
  }
}

TEST(Jfr, SkipsNumbersAsItReadsThem) {
  const std::string bytes = Numbers({1, UINT64_MAX, 300, 0, uint64_t{1} << 55, 5, 6, 7, 8, 9, 1, 2,
                                     3, uint64_t{1} << 62, UINT64_MAX, 4});
  Cursor reading(bytes, 0);
  for (int count = 1; count <= 17; ++count) {
    Cursor skipping(bytes, 0);
    skipping.SkipNumbers(count);
    reading.Number();
    EXPECT_EQ(skipping.offset(), reading.offset()) << count;
    EXPECT_EQ(skipping.failed(), count == 17);
  }
}

TEST(Jfr, EveryCutIsTold) {
  const std::string first = AsyncProfilerChunk().Bytes();
  const std::string whole = first + first;
  for (size_t size = first.size() + 1; size < whole.size(); size += 7) {
    const Recording read = Read(whole.substr(0, size));
    EXPECT_EQ(read.problem, "a.jfr is cut short at byte " + std::to_string(size));
    EXPECT_EQ(Spell(read, read.samples.at(0).stack), "shop.App.main;shop.Cart.total");
  }
  EXPECT_THAT(Refusal(first.substr(0, 100)), HasSubstr("cut short at byte 100, and has nothing"));
}

TEST(Jfr, CountsTheSamplesOfAChunkThatWasNeverFinished) {
  std::string bytes = AsyncProfilerChunk().Bytes();
  const size_t checkpoint = static_cast<uint8_t>(bytes[22]) << 8 | static_cast<uint8_t>(bytes[23]);
  bytes.resize(checkpoint);
  bytes.replace(8, 24, std::string(4, 0) + '\x40' + std::string(19, 0));
  const Recording read = Read(bytes + AsyncProfilerChunk().Bytes());
  EXPECT_EQ(read.problem, "a.jfr is cut short at byte " + std::to_string(checkpoint));
  ASSERT_EQ(read.samples.size(), 2);
  EXPECT_EQ(Spell(read, read.samples[0].stack), "[broken: not in the file]");
  EXPECT_EQ(Spell(read, read.samples[1].stack), "shop.App.main;shop.Cart.total");
}

TEST(Jfr, FindsTheConstantsBeyondADamagedRecord) {
  std::string bytes = AsyncProfilerChunk().Bytes();
  const size_t last_event = bytes.rfind(Numbers({kStartTicks})) - 6;
  bytes.replace(last_event, 5, 5, 0);
  const Recording read = Read(bytes);
  EXPECT_THAT(read.problem, HasSubstr("damaged at byte " + std::to_string(last_event)));
  EXPECT_EQ(Spell(read, read.samples.at(0).stack), "shop.App.main;shop.Cart.total");
}

TEST(Jfr, EndsAtValuesWithoutEnd) {
  for (const char* type : {"Loop", "Void"}) {
    TestChunk chunk = AsyncProfilerChunk();
    chunk.Constant(type, Numbers({1, 0}));
    EXPECT_THAT(Read(chunk.Bytes()).problem, HasSubstr("constants cannot be read"));
  }
}

TEST(Jfr, TruncatesAStackThatIsTooDeep) {
  TestChunk chunk;
  const uint64_t method = chunk.Constant(
      "jdk.types.Method", Numbers({chunk.Class("A"), chunk.Symbol("b"), chunk.Symbol("()V")}));
  constexpr size_t kDepth = 140'000;
  std::string frames = Numbers({0, kDepth});
  for (size_t depth = 0; depth < kDepth; ++depth)
    frames += Numbers({method, UINT64_MAX, UINT64_MAX, 0});
  chunk.Sample(chunk.Constant("jdk.types.StackTrace", frames));
  const Recording read = Read(chunk.Bytes());
  EXPECT_EQ(read.stacks.size(), 131'071);
  EXPECT_EQ(read.frames.at(read.stacks.at(0).frame).name, "[truncated]");
  EXPECT_EQ(read.frames.at(read.stacks.at(1).frame).line, 0);
}

TEST(Jfr, TellsOfLostDataAndRefusesOtherVersions) {
  TestChunk chunk = JdkChunk("10 ms", 1);
  chunk.Event("jdk.DataLoss", Numbers({4096}));
  std::string bytes = chunk.Bytes();
  EXPECT_THAT(Read(bytes).processes.at(0).notes, Contains(HasSubstr("dropped 4096 bytes")));
  bytes.replace(4, 4, std::string("\0\0\0\x09", 4));
  EXPECT_THAT(Refusal(bytes), HasSubstr("version 0.9"));
}

}  // namespace
}  // namespace hotwick::imports::jfr::testing
