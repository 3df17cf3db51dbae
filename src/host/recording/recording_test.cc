#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <random>
#include <tuple>

#include "host/recording/blocks.h"
#include "host/recording/fields.h"
#include "host/recording/format.h"
#include "host/recording/reader.h"
#include "host/recording/records.h"
#include "host/recording/writer.h"

namespace hotwick::recording {
namespace {

constexpr uint64_t kSecond = 1'000'000'000;
constexpr uint64_t kStart = 1'700'000'000 * kSecond;
constexpr uint64_t kPastSegmentAge = 601 * kSecond;

// A sample by what it means, whatever its indexes: time, tid, frame names and weight.
using Event = std::tuple<uint64_t, uint32_t, std::string, uint32_t>;

Settings MakeSettings() { return {"1.2.3", "build-host", kStart, 10'000'000, 2048}; }

std::vector<Event> EventsOf(const Recording& recording) {
  std::vector<Event> events;
  std::vector<uint32_t> frames;
  for (const CpuSample& sample : recording.samples) {
    ListFrames(recording, sample.stack, frames);
    std::string names;
    for (const uint32_t frame : frames) names += recording.frames.at(frame).name + ";";
    events.emplace_back(sample.time_ns, recording.threads.at(sample.thread).tid, names,
                        sample.weight);
  }
  return events;
}

// A writer, and what reading its file must give.
class Session {
 public:
  Session() {
    writer.AddProcess({.pid = 7});
    for (uint32_t tid = 0; tid < 3; ++tid) writer.AddThread({0, tid, "worker"});
  }

  void Sample(uint64_t time_ns, uint32_t thread, const std::vector<uint32_t>& methods,
              uint32_t weight = 1) {
    std::vector<uint32_t> frames;
    std::string names;
    for (const uint32_t method : methods) {
      frames.push_back(writer.AddFrame({.name = std::to_string(method)}));
      names += std::to_string(method) + ";";
    }
    writer.AddCpuSample(time_ns, thread, frames, weight);
    events_.emplace_back(time_ns, thread, names, weight);
  }

  // Times run out of order, and some flushes start a segment.
  void AddRandomBlocks(uint32_t seed, int blocks) {
    std::mt19937 random(seed);
    const auto below = [&](uint32_t limit) { return static_cast<uint32_t>(random() % limit); };
    const uint32_t method_count = 1 + below(200);
    uint64_t now_ns = kStart;
    for (int block = 1; block <= blocks; ++block) {
      for (uint32_t samples = below(12); samples > 0; --samples) {
        std::vector<uint32_t> methods(1 + below(6));
        for (uint32_t& method : methods) method = below(method_count);
        Sample(now_ns + below(3 * kSecond), below(3), methods, 1 + below(2) * below(1000));
      }
      now_ns += block % 3 == 0 ? kPastSegmentAge : kSecond;
      ASSERT_TRUE(block == blocks ? writer.Finish(now_ns) : writer.Flush(now_ns));
      flushes.emplace_back(Bytes().size(), Expected());
    }
  }

  std::vector<Event> Expected() const {
    std::vector<Event> events = events_;
    std::stable_sort(events.begin(), events.end(),
                     [](const Event& a, const Event& b) { return get<0>(a) < get<0>(b); });
    return events;
  }

  std::string Path() const { return "/proc/self/fd/" + std::to_string(file.get()); }
  std::string Bytes() const { return *os::ReadFile(Path()); }

  os::Fd file{memfd_create("recording", 0)};
  Writer writer{os::Fd(dup(file.get())), "a.wick", MakeSettings()};
  std::vector<std::pair<size_t, std::vector<Event>>> flushes;  // The file's size and content.

 private:
  std::vector<Event> events_;
};

// A file of one block with valid checksums, whatever `records` holds.
std::string FileOf(const std::string& records) {
  std::string file = MakeFileHeader();
  EXPECT_TRUE(BlockEncoder().Encode(records, true, file));
  return file;
}

std::string SomeRecords() {
  Session session;
  session.AddRandomBlocks(5, 1);
  const std::string bytes = session.Bytes();
  BlockDecoder blocks(bytes);
  return std::string(blocks.Next().value_or(Block{}).records);
}

TEST(Recording, KeepsEveryField) {
  Session session;
  Process process{8, "hotspot", "21", {"java", "", "\xff"}, true, "perf", {"A."}, 5, {{"full", 2}}};
  const uint32_t process_index = session.writer.AddProcess(process);
  const uint32_t thread = session.writer.AddThread({process_index, 9, "old"});
  const Frame frame{
      "f",  FrameKind::kRuntime, CodeForm::kCompiled, 4, true, "f.c", 42, true, "/f.so",
      "ab", UINT64_MAX - 9,      UINT64_MAX};
  const std::vector<uint32_t> stack = {session.writer.AddFrame({}), session.writer.AddFrame(frame)};
  EXPECT_EQ(session.writer.AddFrame(frame), stack[1]);
  session.writer.AddCpuSample(kStart + 1, thread, stack, 3);
  ASSERT_TRUE(session.writer.Flush(kStart + kPastSegmentAge));
  process.cpu_ns = 99;
  session.writer.UpdateProcess(process_index, process);
  session.writer.RenameThread(thread, "new");
  session.writer.AddCpuSample(kStart + 2, thread, stack, 1);
  ASSERT_TRUE(session.writer.Finish(kStart + 2 * kPastSegmentAge));

  const Result<Recording> read = ReadRecording(session.Path());
  ASSERT_TRUE(read) << read.error().message;
  EXPECT_EQ(read->integrity, Integrity::kComplete);
  EXPECT_EQ(read->settings, MakeSettings());
  EXPECT_EQ(read->end_ns, kStart + 2 * kPastSegmentAge);
  EXPECT_EQ(read->processes, (std::vector<Process>{{.pid = 7}, process}));
  EXPECT_EQ(read->threads.at(3), (Thread{1, 9, "new"}));
  EXPECT_EQ(read->frames, (std::vector<Frame>{{}, frame}));
  EXPECT_EQ(read->stacks, (std::vector<StackNode>{{kNoStack, 0}, {0, 1}}));
  EXPECT_EQ(read->samples, (std::vector<CpuSample>{{kStart + 1, 3, 1, 3}, {kStart + 2, 3, 1, 1}}));
}

TEST(Recording, ReadsBackWhatWasWritten) {
  for (uint32_t seed = 0; seed < 100; ++seed) {
    Session session;
    session.AddRandomBlocks(seed, 8);
    const Result<Recording> read = ParseRecording(session.Bytes(), "a.wick");
    ASSERT_TRUE(read && read->integrity == Integrity::kComplete) << seed;
    ASSERT_EQ(EventsOf(*read), session.Expected()) << seed;
  }
}

TEST(Recording, AnyPrefixGivesItsWholeBlocks) {
  Session session;
  session.AddRandomBlocks(1, 5);
  const std::string bytes = session.Bytes();
  size_t whole = 0;
  for (size_t size = 0; size < bytes.size(); ++size) {
    if (size == session.flushes[whole].first) ++whole;
    const Result<Recording> read = ParseRecording(bytes.substr(0, size), "a.wick");
    ASSERT_EQ(static_cast<bool>(read), whole > 0) << size;
    if (whole == 0) continue;
    ASSERT_EQ(read->integrity, Integrity::kCut) << size;
    ASSERT_EQ(EventsOf(*read), session.flushes[whole - 1].second) << size;
  }
}

TEST(Recording, AChangedByteCostsOnlyTheRestOfItsSegment) {
  Session session;
  session.AddRandomBlocks(2, 6);  // Two segments of three blocks.
  const std::string bytes = session.Bytes();
  const std::vector<Event> all = session.Expected();
  size_t block = 0;
  for (size_t at = 0; at < bytes.size(); ++at) {
    if (at == session.flushes[block].first) ++block;
    std::string changed = bytes;
    changed[at] = static_cast<char>(changed[at] ^ (1 << at % 8));
    const Result<Recording> read = ParseRecording(changed, "a.wick");
    ASSERT_EQ(static_cast<bool>(read), at >= format::kFileHeaderSize) << at;
    if (!read) continue;
    std::vector<Event> expected;
    if (block > 0) expected = session.flushes[block - 1].second;
    const size_t first_segment = session.flushes[2].second.size();
    if (block < 3) expected.insert(expected.end(), all.begin() + first_segment, all.end());
    ASSERT_EQ(EventsOf(*read), expected) << at;
    const size_t offset = block == 0 ? format::kFileHeaderSize : session.flushes[block - 1].first;
    ASSERT_EQ(read->problem, fmt::format("a.wick is damaged at byte {}", offset));
  }
}

TEST(Recording, WrongRecordsWithRightChecksumsLeaveOnlyValidIndexes) {
  const std::string records = SomeRecords();
  std::mt19937 random(3);
  int damaged = 0;
  for (int round = 0; round < 2000; ++round) {
    std::string changed = records;
    changed[random() % changed.size()] = static_cast<char>(random() >> random() % 32);
    const Result<Recording> read = ParseRecording(FileOf(changed), "a.wick");
    if (!read) continue;
    damaged += read->integrity == Integrity::kDamaged ? 1 : 0;
    for (size_t i = 0; i < read->stacks.size(); ++i) {
      ASSERT_TRUE(read->stacks[i].parent == kNoStack || read->stacks[i].parent < i);
      ASSERT_LT(read->stacks[i].frame, read->frames.size());
    }
    for (const CpuSample& sample : read->samples) {
      ASSERT_LT(sample.stack, read->stacks.size());
      ASSERT_LT(read->threads.at(sample.thread).process, read->processes.size());
    }
  }
  EXPECT_GT(damaged, 200);
}

TEST(Recording, SkipsWhatLaterReleasesAdd) {
  std::string records = SomeRecords();
  const size_t samples = ParseRecording(FileOf(records), "a.wick")->samples.size();
  std::string frame = EncodeFrame({.name = "later", .kind = FrameKind{77}, .form = CodeForm{77}});
  PutBytes(frame, 99, "a new field");
  protozero::pbf_writer(frame).add_fixed64(100, 1);
  PutBytes(records, 99, "a new kind of event");
  PutBytes(records, format::block::kFrame, frame);

  const Result<Recording> read = ParseRecording(FileOf(records), "a.wick");
  ASSERT_TRUE(read && read->integrity == Integrity::kComplete);
  EXPECT_GT(samples, 0U);
  EXPECT_EQ(read->samples.size(), samples);
  EXPECT_EQ(read->frames.back(), (Frame{.name = "later", .kind = FrameKind::kNative}));
}

TEST(Recording, NamesWhatIsWrongWithOtherFiles) {
  const auto error = [](const std::string& bytes) {
    return ParseRecording(bytes, "x").error().message;
  };
  std::string newer = MakeFileHeader();
  newer[format::kMagic.size()] = 2;
  EXPECT_TRUE(error("").starts_with("x is empty"));
  EXPECT_TRUE(error("FLR").starts_with("x is not a hotwick recording"));
  EXPECT_TRUE(error(newer).starts_with("x has format version 2"));
  EXPECT_TRUE(error(MakeFileHeader()).starts_with("x is cut short"));
  EXPECT_TRUE(
      error(FileOf(std::string(format::kMaxBlockSize + 1, 'a'))).starts_with("x is damaged"));
  EXPECT_TRUE(ReadRecording("/dev/zero").error().message.starts_with("/dev/zero is not"));
}

TEST(Recording, TellsOfBytesAfterItsEndAndOfItsMemoryLimit) {
  Session session;
  session.AddRandomBlocks(4, 20);
  const std::string bytes = session.Bytes();
  EXPECT_EQ(ParseRecording(bytes + bytes, "a.wick")->integrity, Integrity::kDamaged);
  const Result<Recording> limited = ParseRecording(bytes, "a.wick", 20'000);
  EXPECT_TRUE(limited->problem.starts_with("a.wick needs over"));
  EXPECT_LT(limited->samples.size(), session.Expected().size());
}

TEST(Recording, HugeStacksAreCutAndStartNewSegments) {
  Session session;
  std::vector<uint32_t> stack(format::kMaxStackDepth, session.writer.AddFrame({.name = "f"}));
  for (uint32_t i = 0; i < 5; ++i) {
    stack[0] = session.writer.AddFrame({.name = std::to_string(i)});
    session.writer.AddCpuSample(kStart + i, 0, stack, 1);
  }
  stack.push_back(stack[1]);
  session.writer.AddCpuSample(kStart + 5, 0, stack, 1);
  session.writer.AddCpuSample(kStart + 6, 0, {}, 1);
  ASSERT_TRUE(session.writer.Finish(kStart + kSecond));

  const std::string bytes = session.Bytes();
  int segments = 0;
  for (BlockDecoder blocks(bytes); const auto block = blocks.Next();)
    segments += block->starts_segment ? 1 : 0;
  EXPECT_EQ(segments, 2);
  const Result<Recording> read = ParseRecording(bytes, "a.wick");
  ASSERT_EQ(read->samples.size(), 7U);
  ListFrames(*read, read->samples[5].stack, stack);
  EXPECT_EQ(stack.size(), format::kMaxStackDepth);
  EXPECT_EQ(read->frames[stack[0]].name, kTruncatedFrame);
  EXPECT_EQ(read->frames[read->stacks[read->samples[6].stack].frame].name, kUnknownFrame);
}

TEST(Recording, AFullDiskFailsEveryFlush) {
  Writer writer(std::move(*os::Open("/dev/full", O_WRONLY)), "a.wick", MakeSettings());
  EXPECT_EQ(writer.Flush(kStart).error().message, "cannot write a.wick: No space left on device");
  EXPECT_FALSE(writer.Finish(kStart));
}

TEST(Recording, FramesThatDifferOnlyInTheirFilesOrNumbersDoNotCollide) {
  // With a hash that these could defeat, this would not end within the limit of a test.
  Session session;
  for (uint32_t index = 0; index < 200'000; index += 2) {
    ASSERT_EQ(session.writer.AddFrame({.source_file = std::to_string(index)}), index);
    ASSERT_EQ(session.writer.AddFrame({.offset = index, .instruction = 1 - uint64_t{31} * index}),
              index + 1);
  }
}

}  // namespace
}  // namespace hotwick::recording
