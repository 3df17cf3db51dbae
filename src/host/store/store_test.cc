#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <filesystem>

#include "base/clock.h"
#include "host/os/test_support.h"
#include "host/recording/writer.h"
#include "host/store/archive.h"
#include "host/store/folder_reader.h"

namespace hotwick::store {
namespace {

using recording::Recording;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr uint64_t kMs = 1'000'000;
constexpr uint64_t kBlock = 4096;

RC_GTEST_PROP(SegmentName, ReadsWhatItSpells,
              (uint64_t start_ms, uint64_t run, uint32_t sequence, uint64_t mark)) {
  const SegmentId id{start_ms, run, sequence};
  const SegmentName none{{}, 0};
  RC_ASSERT(SegmentName::Parse(SegmentName{id, mark}.Spell()).value_or(none).mark == mark);
  RC_ASSERT(SegmentName::Parse(SegmentName{id}.Spell()).value_or(none).id == id);
}

RC_GTEST_PROP(SegmentName, KeepsAServiceInsideTheFolder, (const std::string& service)) {
  const std::string name = FolderOfService(service);
  RC_ASSERT(!name.empty() && name.size() < 256 && !name.starts_with('.'));
  RC_ASSERT(name.find_first_of(std::string("/\n\0", 3)) == std::string::npos);
}

TEST(SegmentName, LeavesOtherFilesAlone) {
  for (const char* name :
       {"", "a.wick", "1_2-3_4.wick", "1_0000000000000002-3_4.wick.bak", ".open"}) {
    EXPECT_FALSE(SegmentName::Parse(name)) << name;
  }
}

class StoreTest : public testing::Test {
 public:
  void Open(Caps caps = {}, uint64_t spool_bytes = 100 * kBlock) {
    archive.reset();
    archive = std::move(*Archive::Open(folder.path(), caps));
    spool = *archive->AddSpool("test", spool_bytes);
    ASSERT_TRUE(archive->Recover());
  }

  // Each of its segments lasts a second, and has one sample. The last is left open.
  void Record(uint64_t run, uint32_t segments, uint64_t interval_ns = kMs,
              uint64_t delay_s = 0) const {
    const auto id = [&](uint32_t second) {
      return SegmentId{1000 * (delay_s + second + 1), run, second};
    };
    recording::Writer writer(std::move(*archive->Create("shop", id(0))), "test",
                             {.start_ns = id(0).start_ms * kMs, .interval_ns = interval_ns});
    recording::Process process{.pid = 7, .labels = {{"service", "shop"}}};
    const uint32_t thread = writer.AddThread({writer.AddProcess(process), 1, "main"});
    const std::vector stack{writer.AddFrame({.name = "Shop.main"})};
    for (uint32_t second = 0; second < segments; ++second) {
      process.cpu_ns += interval_ns;
      ++process.dropped["late"];
      writer.UpdateProcess(0, process);
      writer.AddCpuSample((id(second).start_ms + 500) * kMs, thread, stack, 1);
      writer.AddEvent({.kind = recording::EventKind::kCounter,
                       .time_ns = (id(second).start_ms + run) * kMs,
                       .numbers = {second}},
                      {"cpu_ns"});
      const uint64_t end_ms = id(second + 1).start_ms;
      ASSERT_TRUE(writer.Flush(end_ms * kMs));
      if (second + 1 == segments) return;
      ASSERT_TRUE(writer.Finish(end_ms * kMs));
      ASSERT_TRUE(archive->Seal("shop", id(second), end_ms));
      writer.Continue(std::move(*archive->Create("shop", id(second + 1))), end_ms * kMs);
    }
  }

  std::vector<uint32_t> Take(size_t most) const {
    std::vector<uint32_t> sequences;
    for (const auto& parcel : spool->TakeOldest(most)) sequences.push_back(parcel.id.sequence);
    return sequences;
  }

  os::ScratchFolder folder;
  std::unique_ptr<Archive> archive;
  Spool* spool = nullptr;
};

TEST_F(StoreTest, EachSegmentHasItsOwnTotals) {
  Open();
  Record(7, 4);
  const Result<Recording> all = ReadFolder(folder.path(), {});
  ASSERT_TRUE(all);
  EXPECT_EQ(all->samples.size(), 4U);
  EXPECT_EQ(all->processes.at(0).cpu_ns, 4 * kMs);
  EXPECT_EQ(all->processes.at(0).dropped.at("late"), 4U);
  EXPECT_THAT(all->processes.at(0).notes, ElementsAre());
  const Result<Recording> part =
      ReadFolder(folder.path(), {.from_ns = 2000 * kMs, .to_ns = 3000 * kMs});
  ASSERT_TRUE(part);
  EXPECT_EQ(part->samples.size(), 1U);
  EXPECT_EQ(part->processes.at(0).cpu_ns, kMs);
}

TEST_F(StoreTest, IntervalsThatDifferKeepTheirTime) {
  Open();
  Record(1, 1, 4 * kMs);
  Record(2, 1, 6 * kMs);
  const Result<Recording> all = ReadFolder(folder.path(), {});
  ASSERT_TRUE(all);
  EXPECT_EQ((all->samples.at(0).weight + all->samples.at(1).weight) * all->settings.interval_ns,
            10 * kMs);
  EXPECT_THAT(all->processes.at(0).notes, Contains(HasSubstr("intervals differ")));
}

TEST_F(StoreTest, ACounterGoesOnFromRunToRun) {
  Open();
  Record(1, 3);
  Record(2, 3, kMs, 5);
  const Result<Recording> all = ReadFolder(folder.path(), {});
  ASSERT_TRUE(all);
  EXPECT_EQ(all->events.back().numbers[0], 4U);
  EXPECT_THAT(all->processes.at(0).notes, ElementsAre(HasSubstr("2s in between")));
}

TEST_F(StoreTest, ATimeInTheFutureDoesNotOutliveTheAgeCap) {
  Open();
  recording::Writer writer(std::move(*archive->Create("shop", {})), "test", {});
  writer.AddCpuSample(UINT64_MAX / 2, writer.AddThread({writer.AddProcess({})}), {}, 1);
  ASSERT_TRUE(writer.Flush(0));
  Open({.age_ms = 1});
  archive->Trim(base::UnixNs() / kMs + 5000);
  EXPECT_EQ(archive->counts().too_old, 1U);
}

TEST_F(StoreTest, ARestartKeepsTheSpoolAndItsProgress) {
  Open();
  Record(7, 3);
  spool->Remove(spool->TakeOldest(1).at(0).id, Fate::kSent);
  spool->CountDelivered(spool->TakeOldest(1).at(0));
  // As if it had been killed in the middle of sealing.
  const SegmentId open{3000, 7, 2};
  ASSERT_TRUE(spool->Link(folder.path() + "/shop/" + SegmentName{open}.Spell(), open));
  EXPECT_THAT(Take(9), ElementsAre(1));
  Open();
  EXPECT_THAT(Take(9), ElementsAre(1, 2));
  EXPECT_EQ(spool->TakeOldest(1).at(0).delivered, 1U);
}

TEST_F(StoreTest, AFullSpoolDropsTheOldestThatIsNotBeingSent) {
  Open({}, 3 * kBlock);
  Record(1, 2);
  EXPECT_THAT(Take(9), ElementsAre(0));
  Record(2, 6);
  const Spool::Counts counts = spool->counts();
  EXPECT_EQ(counts.bytes, 3 * kBlock);
  EXPECT_EQ(counts.by_fate.at(static_cast<size_t>(Fate::kSpoolFull)), 3U);
  EXPECT_EQ(spool->TakeOldest(1).at(0).id.run, 1U);
}

TEST_F(StoreTest, TrimmingLeavesTheSpoolWhole) {
  Open({.bytes = 2 * kBlock, .age_ms = 10'000});
  Record(7, 6);
  archive->Trim(12'500);
  EXPECT_EQ(archive->counts().too_old, 1U);
  EXPECT_EQ(archive->counts().too_many, 2U);
  EXPECT_EQ(ListSegments(folder.path() + "/shop").size(), 3U);
  for (const auto& parcel : spool->TakeOldest(9)) EXPECT_EQ(SizeOnDisk(parcel.path), kBlock);
}

TEST(Archive, RefusesAFolderThatAnyoneCanWrite) {
  const os::ScratchFolder folder;
  std::filesystem::permissions(folder.path(), std::filesystem::perms::all);
  EXPECT_THAT(Archive::Open(folder.path(), {}).error().message, HasSubstr("others can write"));
}

}  // namespace
}  // namespace hotwick::store
