#include <fcntl.h>
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <array>

#include "host/os/test_support.h"
#include "host/recorder/codemap/code_sink.h"

namespace hotwick::recorder {
namespace {

using Part = wire::CodeRecord::Part;

TEST(CodeRanges, EachAddressHasItsNewestNameAndALaterTime) {
  EXPECT_TRUE(rc::check([](const std::vector<std::pair<uint8_t, uint8_t>>& pieces) {
    constexpr std::array<std::string_view, 3> kNames = {"a", "b", "c"};
    std::array<CodeRanges::Range, 512> truth{};
    CodeRanges ranges;
    size_t count = 0;
    for (const auto& [start, size] : pieces) {
      const CodeRanges::Range range{start + size + 1U, 1, kNames[count++ % kNames.size()]};
      const uint64_t time_ns = ranges.Add(start, range).time_ns;
      for (size_t address = start; address < range.end; ++address) {
        RC_ASSERT(time_ns > truth[address].time_ns);
        truth[address] = {0, time_ns, range.name};
      }
    }
    for (const auto& [start, range] : ranges.all()) {
      RC_ASSERT(start < range.end);
      for (size_t address = start; address < range.end; ++address) {
        RC_ASSERT(std::exchange(truth[address].name, {}) == range.name);
      }
    }
    for (const CodeRanges::Range& left : truth) RC_ASSERT(left.name.empty());
  }));
}

class CodeSinkTest : public testing::Test {
 protected:
  PerfPlaces Places() {
    PerfPlaces places;
    places.maps.emplace_back(std::move(*os::Open(folder_.path(), O_PATH)), "map", "map",
                             os::TaskStatus{.gid = getegid()});
    return places;
  }
  template <typename Record>
  void Add(const Record& record) {
    EXPECT_TRUE(sink_.Add({Record::kType, wire::BytesOf(record)}));
  }
  void Load(uint64_t start, uint32_t size, uint32_t name, wire::CodeKind kind = {}) {
    Add(wire::CodeRecord{start, 0, size, wire::FrameId{name}, kind, Part::kEnd});
  }
  std::string Map() { return *os::ReadFile(folder_.Place("map")); }

  os::ScratchFolder folder_;
  CodeSink sink_{{}, Places(), false, [] {}};
};

TEST_F(CodeSinkTest, WaitsForCodeThatFoundNoRoom) {
  sink_.Define({"one"});
  Load(0x10, 0x20, 1);
  Add(wire::CodeLookRecord{.looks = 2, .unsent = 1});
  EXPECT_FALSE(sink_.wants_end());
  EXPECT_EQ(sink_.counts().dropped, 1);
  Add(wire::CodeLookRecord{.looks = 3});
  EXPECT_TRUE(sink_.wants_end());
  EXPECT_EQ(sink_.counts().dropped, 0);
  EXPECT_EQ(Map(), "10 20 one\n");
}

TEST_F(CodeSinkTest, AppendsNewCodeAndRewritesForReusedAddresses) {
  sink_.Define({"old"});
  sink_.Define({"n\n"});
  Load(0x100, 0x100, 1);
  Add(wire::CodeLookRecord{.looks = 2});
  Load(0x10, 0x10, 2);
  Add(wire::CodeLookRecord{.looks = 3});
  EXPECT_EQ(Map(), "100 100 old\n10 10 n\\n\n");
  Load(0x140, 0x40, 2);
  EXPECT_TRUE(sink_.Finish());
  EXPECT_EQ(Map(), "10 10 n\\n\n100 40 old\n140 40 n\\n\n180 80 old\n");
  EXPECT_EQ(sink_.counts().reused, 1);
}

TEST_F(CodeSinkTest, CountsMalformedPieces) {
  sink_.Define({"one"});
  Load(0x10, 0x10, 0);
  Load(0x10, 0x10, 2);
  Load(0x10, 0, 1);
  Load(UINT64_MAX, 2, 1);
  Load(0x10, 0x10, 1, wire::CodeKind{9});
  Add(wire::CodeLookRecord{.looks = 2});
  EXPECT_EQ(sink_.counts().dropped, 5);
  EXPECT_EQ(Map(), "");
}

TEST_F(CodeSinkTest, EndsWhenAFileCannotBeWritten) {
  folder_.Write("map/in-the-way", "");
  Add(wire::CodeLookRecord{.looks = 2});
  EXPECT_TRUE(sink_.wants_end());
  const Status finished = sink_.Finish();
  ASSERT_FALSE(finished);
  EXPECT_THAT(finished.error().message, testing::HasSubstr("cannot replace map"));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder_.path()), {}), 1);
}

}  // namespace
}  // namespace hotwick::recorder
