#include "host/import/import.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>

#include "host/import/builder.h"
#include "host/import/nettrace/names.h"
#include "host/import/pprof/pprof.h"
#include "host/import/test_files.h"

namespace hotwick::imports::test {
namespace {

using recording::EventKind;
using recording::Integrity;
using recording::Recording;
using testing::Contains;
using testing::HasSubstr;
using Stacks = std::map<std::string, uint64_t>;

Recording Read(const std::string& bytes) {
  Result<Recording> recording = ParseProfile(bytes, "a");
  EXPECT_TRUE(recording) << recording.error().message;
  return recording ? std::move(*recording) : Recording();
}

std::string Refusal(const std::string& bytes) {
  const Result<Recording> recording = ParseProfile(bytes, "a");
  return recording ? "" : recording.error().message;
}

Stacks StacksOf(const Recording& recording) {
  Stacks stacks;
  std::vector<uint32_t> frames;
  for (const recording::CpuSample& sample : recording.samples) {
    recording::ListFrames(recording, sample.stack, frames);
    std::string text;
    for (const uint32_t frame : frames)
      text += (text.empty() ? "" : ";") + recording.frames[frame].name;
    stacks[text] += sample.weight;
  }
  return stacks;
}

TEST(NettraceNames, AreSpelledAsTheAgentDoes) {
  const auto method = [](std::string_view type, std::string_view name) {
    return nettrace::FrameOfMethod(type, name).name;
  };
  EXPECT_EQ(method("System.Int32", "Parse"), "System.Int32.Parse");
  EXPECT_EQ(method("A.Dictionary`2+Enumerator[System.Int32,System.__Canon]", "MoveNext"),
            "A.Dictionary<int, TValue>.Enumerator.MoveNext");
  EXPECT_EQ(method("Pair`2[Box`1[System.__Canon],System.__Canon]", ".ctor"),
            "Pair<Box<T>, T2>..ctor");
  EXPECT_EQ(method("Program+<>c", "<Main>b__3_1"), "Program.Main.lambda_1");
  EXPECT_EQ(method("Program+<LoadAsync>d__4", "MoveNext"), "Program.LoadAsync.MoveNext");
  EXPECT_EQ(method("dynamicClass", "IL_STUB_PInvoke"), "IL_STUB_PInvoke");
  EXPECT_EQ(nettrace::SpellType("List`1[System.Byte[,][]][]"), "List<byte[][,]>[]");
  std::string deep;
  for (int level = 0; level < 400; ++level) deep += "A`1[";
  EXPECT_EQ(nettrace::SpellType(deep), "A<A<A<A<A<A<T>>>>>>");
  EXPECT_EQ(nettrace::FrameOfSymbol("std::vector<int [2]>::at").name, "std::vector<int [2]>::at");
}

class Nettrace : public testing::TestWithParam<bool> {
 protected:
  Trace trace_{GetParam()};
};
INSTANTIATE_TEST_SUITE_P(Versions, Nettrace, testing::Bool());

TEST_P(Nettrace, AnAddressNamesTheCodeThatWasThereThen) {
  trace_.Add(ThreadSample(1000, 0x1000));
  trace_.Add({kRuntime, 144, 1500, MethodAt(0x1000, "A", "Unloaded")});
  trace_.Add({kRuntime, 143, 1600, MethodAt(0x1000, "A", "Loaded")});
  trace_.Add(ThreadSample(4000, 0x10ff));
  trace_.Add(ThreadSample(5000, 0x1100));
  trace_.Add(ThreadSample(6000, 0x1000, /*managed=*/false));
  trace_.Add({kRundown, 144, 9000, MethodAt(0x1000, "A", "Loaded")});
  const Recording recording = Read(trace_.bytes());
  EXPECT_EQ(StacksOf(recording), (Stacks{{"A.Unloaded", 1}, {"A.Loaded", 3}, {"[unknown]", 1}}));
  EXPECT_EQ(recording.settings.start_ns, Trace::kStartNs);
  EXPECT_EQ(recording.end_ns, Trace::kStartNs + 6'000'000);
  EXPECT_EQ(recording.integrity, Integrity::kComplete);
}

TEST_P(Nettrace, TheTimeOfDroppedSamplesIsNoMethods) {
  trace_.Add({kRuntime, 143, 0, MethodAt(0x1000, "A", "B")});
  trace_.Add(ThreadSample(1000, 0x1000));
  Trace::Event late = ThreadSample(51'000, 0x1000);
  late.dropped_before = 40;
  trace_.Add(late);
  trace_.AddSequencePoint(2);
  const Recording recording = Read(trace_.bytes());
  EXPECT_EQ(StacksOf(recording), (Stacks{{"A.B", 2}, {"[dropped]", 49}}));
  EXPECT_THAT(recording.processes.at(0).notes, Contains(HasSubstr("At least 42 events")));
}

TEST(NettraceNotes, SayWhenMoreThreadsRanThanThereWereCores) {
  for (const uint32_t threads : {2, 3}) {
    Trace trace(false);
    for (uint32_t sample = 0; sample < 10 * threads; ++sample) {
      Trace::Event event = ThreadSample((1 + sample / threads) * uint64_t{1000}, 0x1000);
      event.tid += sample % threads;
      trace.Add(event);
    }
    EXPECT_THAT(
        Read(trace.bytes()).processes.at(0).notes,
        Contains(HasSubstr("threads were in managed code, with cores for 2")).Times(threads - 2));
  }
}

TEST_P(Nettrace, ABackgroundCollectionHasBothItsPauses) {
  const auto pause = [&](uint64_t from_us, uint64_t to_us, uint32_t reason) {
    trace_.Add({kRuntime, 9, from_us, Packed(reason)});
    trace_.Add({kRuntime, 8, from_us + 1});
    trace_.Add({kRuntime, 7, to_us});
  };
  pause(100, 110, 1);
  pause(200, 230, 0);
  pause(300, 305, 6);
  trace_.Add({kRuntime, 1, 105, Packed(4, 2, 0, 1)});
  trace_.Add({kRuntime, 2, 400, Packed(4, 2)});
  const Recording recording = Read(trace_.bytes());
  const auto gc = std::ranges::find(recording.events, EventKind::kGc, &recording::TimedEvent::kind);
  ASSERT_NE(gc, recording.events.end());
  EXPECT_EQ(recording.texts[gc->texts[0]], "background");
  EXPECT_EQ(gc->duration_ns, 300'000);
  EXPECT_EQ(gc->numbers[0], 15'000);
}

TEST_P(Nettrace, ABackgroundCollectionThatEndsInItsFirstPauseIsBlocking) {
  trace_.Add({kRuntime, 9, 100, Packed(1)});
  trace_.Add({kRuntime, 8, 101});
  trace_.Add({kRuntime, 1, 105, Packed(4, 2, 0, 1)});
  trace_.Add({kRuntime, 2, 108, Packed(4, 2)});
  trace_.Add({kRuntime, 7, 110});
  const Recording recording = Read(trace_.bytes());
  EXPECT_EQ(recording.texts[recording.events.back().texts[0]], "blocking");
  EXPECT_EQ(recording.events.back().duration_ns, 10'000);
}

TEST_P(Nettrace, SampledAllocationsReplaceTicksAndStarvationIsTold) {
  const std::string object = Packed(uint64_t{1}) + Utf16("System.String");
  trace_.Add(
      {kRuntime, 10, 1,
       Packed(0, 0, uint16_t{0}, uint64_t{999}) + object + Packed(0, uint64_t{1}, uint64_t{24})});
  trace_.Add(
      {kRuntime, 303, 2, Packed(0, uint16_t{0}) + object + Packed(uint64_t{1}, uint64_t{24})});
  trace_.Add({kRuntime, 55, 3, Packed(0.0, 9, 6)});
  trace_.Add({kRuntime, 81, 4, Packed(uint8_t{0}, uint16_t{0})});
  const Recording recording = Read(trace_.bytes());
  ASSERT_EQ(recording.allocations.size(), 1);
  EXPECT_EQ(recording.allocations[0].weight, 102'412);
  EXPECT_THAT(recording.texts, Contains(HasSubstr("grows to 9 threads")));
  EXPECT_THAT(recording.processes.at(0).notes, Contains(HasSubstr("left out: 1.")));
}

TEST_P(Nettrace, EveryCutIsToldAsOneAndKeepsWhatCameBefore) {
  const size_t first_end = trace_.Add(ThreadSample(1000, 0x1000)) + sizeof(uint32_t);
  trace_.Add(ThreadSample(2000, 0x1000));
  const std::string whole = trace_.bytes();
  for (size_t size = 8; size < whole.size(); ++size) {
    const std::string cut = whole.substr(0, size);
    EXPECT_THAT(size < first_end ? Refusal(cut) : Read(cut).problem,
                HasSubstr(fmt::format("a is cut short at byte {}", size)));
  }
}

TEST_P(Nettrace, ABadEventCostsOnlyItself) {
  const size_t offset = trace_.Add({kRuntime, 80, 1, "odd"});
  trace_.Add(ThreadSample(1000, 0x1000));
  const Recording recording = Read(trace_.bytes());
  EXPECT_THAT(recording.problem, HasSubstr(fmt::format("damaged at byte {}:", offset + 2)));
  EXPECT_EQ(recording.samples.size(), 1);
}

TEST_P(Nettrace, AStackHasALimit) {
  Trace::Event deep = ThreadSample(1000, 0x1000);
  deep.stack.resize((kMaxDepth + 1) * sizeof(uint64_t));
  trace_.Add(deep);
  EXPECT_THAT(Read(trace_.bytes()).problem, HasSubstr("limit of 131,072 frames"));
}

TEST(NettraceOfTheKernel, HasSeveralProcessesAndNativeFrames) {
  Trace trace(true);
  AddKernelSample(trace, 10);
  AddKernelSample(trace, 20);
  const Recording recording = Read(trace.bytes());
  EXPECT_EQ(StacksOf(recording), (Stacks{{"Cart<int>.Add;libz.so+0x2010;vfs_read", 6}}));
  ASSERT_EQ(recording.processes.size(), 2);
  EXPECT_EQ(recording.processes[1].pid, 20);
  EXPECT_EQ(recording.processes[1].command, std::vector<std::string>{"shop"});
  EXPECT_TRUE(recording.processes[1].notes.empty());
  EXPECT_EQ(recording.frames.back().kind, recording::FrameKind::kKernel);
}

TEST(Pprof, HasInlinedLinesMappingsAndThreads) {
  const Recording recording =
      Read(ProfileOf("samples", "count") + ProfileSample(Varints({2, 1}), 5));
  EXPECT_EQ(StacksOf(recording), (Stacks{{"a.outer;a.inner;libz.so+0x2020", 5}}));
  EXPECT_EQ(recording.frames.at(1).form, recording::CodeForm::kInlined);
  EXPECT_EQ(recording.frames.at(1).line, 7);
  EXPECT_EQ(recording.threads.at(0).tid, 42);
  EXPECT_EQ(recording.settings.interval_ns, 0);
}

TEST(Pprof, TimeWithoutAPeriodKeepsItsTotal) {
  const Recording recording = Read(ProfileOf("cpu", "microseconds") + ProfileSample("\1", 7000) +
                                   ProfileSample("\2", 1000));
  EXPECT_EQ(StacksOf(recording), (Stacks{{"a.outer;a.inner", 7}, {"libz.so+0x2020", 1}}));
  EXPECT_EQ(recording.settings.interval_ns, 1'000'000);
}

TEST(Pprof, AHugeSumIsNotSplitWithoutEnd) {
  const Recording recording =
      Read(ProfileOf("alloc_space", "bytes") + ProfileSample("\1", uint64_t{1} << 50));
  EXPECT_LE(recording.allocations.size(), 1'000'000);
  EXPECT_THAT(Refusal(ProfileOf("cpu", "seconds") + ProfileSample("\1", uint64_t{1} << 50)),
              HasSubstr("over a limit at byte"));
}

TEST(Pprof, ABadSampleCostsOnlyItself) {
  const std::string head = ProfileOf("samples", "count");
  for (const std::string& bad : {ProfileSample(std::string(kMaxDepth / 2 + 1, '\1'), 1),
                                 Message(2, Message(1, "\1")), Message(2, "\xff")}) {
    const Recording recording = Read(head + bad + ProfileSample("\2", 3));
    EXPECT_THAT(recording.problem, HasSubstr("a is damaged at byte"));
    EXPECT_EQ(StacksOf(recording), (Stacks{{"libz.so+0x2020", 3}}));
  }
}

TEST(Pprof, WithoutItsStringsItKeepsItsCounts) {
  const std::string tables = ProfileOf("samples", "count");
  const Recording recording =
      Read(ProfileSample("\2", 3) + tables.substr(0, tables.find(Message(6, "samples"))));
  EXPECT_EQ(recording.integrity, Integrity::kCut);
  EXPECT_EQ(StacksOf(recording), (Stacks{{"[unknown]", 3}}));
}

TEST(Pprof, TheFirstStringIsEmptyWhateverTheFileSays) {
  const std::string bytes =
      Message(6, "x") + ProfileOf("samples", "count") + ProfileSample("\2", 3);
  const Result<Recording> recording = ParsePprof(bytes, "a");
  ASSERT_TRUE(recording);
  EXPECT_EQ(StacksOf(*recording), (Stacks{{"count+0x2020", 3}}));
}

TEST(Formats, TextThatBeginsLikeAnotherIsStillText) {
  for (const char* root : {"Nettrace.Main", "\n\nmain", "HashMap.get", "2fa", "\"quoted\""}) {
    EXPECT_EQ(Read(std::string(root) + ";b 4\nc 1\n").samples.size(), 2) << root;
  }
}

}  // namespace
}  // namespace hotwick::imports::test
