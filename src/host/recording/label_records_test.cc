#include "host/recording/label_records.h"

#include <gtest/gtest.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "host/recording/reader.h"
#include "host/recording/writer.h"

namespace hotwick::recording {
namespace {

class LabelsTest : public testing::Test {
 protected:
  LabelsTest() {
    writer_.AddThread({writer_.AddProcess({}), 1, "main"});
    writer_.AddFrame({"main"});
  }

  Recording Read() {
    EXPECT_TRUE(writer_.Finish(1));
    Result<Recording> recording = ReadRecording("/proc/self/fd/" + std::to_string(file_.get()));
    EXPECT_EQ(recording->integrity, Integrity::kComplete);
    return std::move(*recording);
  }

  static constexpr std::array<uint32_t, 1> kStack = {0};
  os::Fd file_{memfd_create("recording", 0)};
  Writer writer_{os::Fd(dup(file_.get())), "test.wick", {}};
};

TEST_F(LabelsTest, EveryKindOfSampleKeepsItsOwn) {
  const std::array<LabelSet, 4> sets = {{{}, {{"a", "1"}, {"b", {'\0'}}}, {{"a", "2"}}, {}}};
  for (const LabelSet& set : sets) {
    writer_.AddCpuSample(0, 0, kStack, 1, writer_.AddLabelSet(set));
    writer_.AddAllocation({.labels = writer_.AddLabelSet(set)}, kStack);
    writer_.AddEvent({.labels = writer_.AddLabelSet(set)}, {}, kStack);
  }
  const Recording recording = Read();
  EXPECT_EQ(recording.label_sets.size(), 3);
  for (size_t at = 0; at < sets.size(); ++at) {
    EXPECT_EQ(recording.label_sets.at(recording.samples.at(at).labels), sets.at(at));
    EXPECT_EQ(recording.label_sets.at(recording.allocations.at(at).labels), sets.at(at));
    EXPECT_EQ(recording.label_sets.at(recording.events.at(at).labels), sets.at(at));
  }
}

TEST_F(LabelsTest, EndlessIdsCostTheWriterNoMoreThanASegment) {
  constexpr size_t kIds = 20'000;  // 80 MB of them.
  const auto set_of = [](size_t id) {
    return LabelSet{{"id", std::to_string(id).append(4000, 'x')}};
  };
  const uint32_t stale = writer_.AddLabelSet({{"first", "segment"}});
  const size_t before = mallinfo2().uordblks;
  size_t most = before;
  for (size_t id = 0; id < kIds; ++id) {
    writer_.AddCpuSample(0, 0, kStack, 1, writer_.AddLabelSet(set_of(id)));
    if (id % 500 == 0) most = std::max(most, mallinfo2().uordblks);
  }
  EXPECT_LT(most - before, 32 << 20);
  writer_.AddCpuSample(0, 0, kStack, 1, stale);
  const Recording recording = Read();
  ASSERT_EQ(recording.samples.size(), kIds + 1);
  for (size_t id = 0; id < kIds; ++id) {
    ASSERT_EQ(recording.label_sets[recording.samples[id].labels], set_of(id));
  }
  EXPECT_EQ(recording.samples.back().labels, 0);
}

}  // namespace
}  // namespace hotwick::recording
