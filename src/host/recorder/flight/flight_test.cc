#include "wire/flight.h"

#include <fcntl.h>
#include <gtest/gtest.h>

#include <filesystem>

#include "host/os/test_support.h"
#include "host/recorder/flight/limits.h"
#include "host/recorder/flight/rule_watch.h"
#include "host/recorder/flight/saver.h"
#include "host/recorder/profiles/frame_catalog.h"

namespace hotwick::recorder {
namespace {

using recording::EventKind;
using Kind = SaveRule::Kind;
using Origin = Save::Origin;

constexpr uint64_t kSecond = 1'000'000'000;

RuleWatch Watching(const std::vector<SaveRule>& rules) {
  return {rules, [](Kind kind) { return kind == Kind::kRss ? 1000 : 0; }};
}

bool Count(RuleWatch& watch, std::string_view name, uint64_t value) {
  return watch.OnEvent({.kind = EventKind::kCounter, .numbers = {value}}, {name}, 0).has_value();
}

TEST(RuleWatch, ALevelMustLastWithoutABreak) {
  const std::vector<SaveRule> rules{{Kind::kCpu, "", 800'000, true, 3 * kSecond}};
  RuleWatch watch = Watching(rules);
  uint64_t second = 0;
  uint64_t total_ns = 0;
  std::vector<uint64_t> met;
  for (const uint64_t percent : {0, 400, 400, 79, 81, 81, 81, 81, 81, 81, 81}) {
    total_ns += percent * kSecond / 100;
    if (watch.OnCpu(total_ns, second * kSecond)) met.push_back(second);
    ++second;
  }
  EXPECT_EQ(met, (std::vector<uint64_t>{6, 9}));
}

TEST(RuleWatch, AShareOfMemoryIsOfItsLimit) {
  const std::vector<SaveRule> rules{{Kind::kHeap, "", 900'000, true},
                                    {Kind::kRss, "", 500'000, true}};
  RuleWatch watch = Watching(rules);
  EXPECT_FALSE(Count(watch, "heap_bytes", 5000));
  EXPECT_FALSE(Count(watch, "heap_limit_bytes", 200));
  EXPECT_FALSE(Count(watch, "heap_bytes", 180));
  EXPECT_TRUE(Count(watch, "heap_bytes", 181));
  EXPECT_FALSE(Count(watch, "rss_bytes", 500));
  EXPECT_TRUE(Count(watch, "rss_bytes", 501));
}

TEST(RuleWatch, OnlyWhatStoppedTheProgramAtOnceIsAPause) {
  const std::vector<SaveRule> rules{{Kind::kGc, "", 100}, {Kind::kPause, "", 100}};
  RuleWatch watch = Watching(rules);
  EXPECT_FALSE(watch.OnEvent({.kind = EventKind::kGc, .duration_ns = 900, .numbers = {99}}, {}, 0));
  EXPECT_TRUE(watch.OnEvent({.kind = EventKind::kGc, .duration_ns = 900, .numbers = {101}}, {}, 0));
  EXPECT_FALSE(watch.OnEvent({.kind = EventKind::kPause, .duration_ns = 900, .weight = 9}, {}, 0));
  EXPECT_TRUE(watch.OnEvent({.kind = EventKind::kPause, .duration_ns = 900, .weight = 8}, {}, 0));
}

TEST(RuleWatch, ANameMatchesFromAnyOfItsParts) {
  EXPECT_TRUE(NameMatches("IOException", "java.io.IOException"));
  EXPECT_FALSE(NameMatches("IOException", "java.io.UncheckedIOException"));
  EXPECT_TRUE(NameMatches("Outage", "shop.Cart$Outage"));
  EXPECT_TRUE(NameMatches("java.*Exception", "java.io.IOException"));
  EXPECT_TRUE(NameMatches("Box.Work", "Shop.Box<System.List<int>>.Work<int[]>"));
  EXPECT_TRUE(NameMatches("Cart.<init>", "shop.Cart.<init>"));
  EXPECT_FALSE(NameMatches("Cart.<init>", "shop.Cart.<clinit>"));
}

TEST(DotnetHeapLimit, FollowsTheRuntimesOrder) {
  constexpr std::string_view kConfig =
      R"({"runtimeOptions":{"configProperties":{"System.GC.HeapHardLimit":4096}}})";
  EXPECT_EQ(DotnetHeapLimit({}, "", {8000}), 8000);
  EXPECT_EQ(DotnetHeapLimit({}, R"({"runtimeOptions":7})", {8000, true}), 6000);
  EXPECT_EQ(DotnetHeapLimit({}, kConfig, {8000, true}), 4096);
  EXPECT_EQ(DotnetHeapLimit({{"DOTNET_GCHeapHardLimit", "0x100"}}, kConfig, {8000}), 256);
  EXPECT_EQ(DotnetHeapLimit({{"COMPlus_GCHeapHardLimitPercent", "A"}}, "", {8000, true}), 800);
}

class Saves : public testing::Test {
 protected:
  void Make(Origin origin, std::string_view tag, uint64_t second, size_t bytes = 10) {
    saver_.Want({.origin = origin, .tag = tag, .wanted_ns = second * kSecond});
    if (saver_.next() == nullptr) return;
    saver_.Begin(Pieces{std::make_shared<std::string>(bytes, 'x')});
    saver_.Attend(true, 0);
  }

  os::ScratchFolder folder_;
  KeepPlan plan_{.cool_down_ns = 10 * kSecond,
                 .most_saves = 3,
                 .most_saved_bytes = 100,
                 .tell = [](std::string_view) {},
                 .on_counts = [](const SaveCounts&) {}};
  Saver saver_{plan_, folder_.path() + "/a.wick"};
};

TEST_F(Saves, CoolDownAndNeverReplaceAFile) {
  for (uint64_t second = 0; second <= 10; ++second) Make(Origin::kRule, "gc", second);
  EXPECT_EQ(saver_.counts().saved, 2);
  EXPECT_EQ(saver_.counts().cooled, 9);
  EXPECT_EQ(saver_.counts().last_file, folder_.path() + "/a-19700101-000000-gc-2.wick");
  Make(Origin::kSignal, "sigquit", 10);
  EXPECT_EQ(saver_.counts().saved, 3);
}

TEST_F(Saves, StopAtEitherCapUntilThereIsRoomButForACrash) {
  Make(Origin::kRule, "gc", 0, 60);
  Make(Origin::kRule, "gc", 10, 41);
  EXPECT_EQ(saver_.counts().capped, 1);
  for (const uint64_t second : {20, 30, 40}) Make(Origin::kRule, "cpu", second);
  EXPECT_EQ(saver_.counts().capped, 2);
  std::filesystem::remove(saver_.counts().last_file);
  Make(Origin::kRule, "cpu", 50);
  EXPECT_EQ(saver_.counts().saved, 4);
  for (int crash = 0; crash < 4; ++crash) Make(Origin::kCrash, kCrashTag, 50);
  EXPECT_EQ(saver_.counts().saved, 7);
  EXPECT_EQ(saver_.counts().capped, 3);
}

class Epochs : public testing::Test {
 protected:
  template <typename Record>
  void Define(const Record& record, std::string_view tail = {}) {
    const std::string bytes = std::string(wire::BytesOf(record)).append(tail);
    catalog_.Define({Record::kType, bytes});
  }

  wire::FrameId Begin(uint32_t epoch, std::string_view name) {
    const uint32_t id = epoch << wire::kEpochShift | 1;
    Define(wire::SymbolRecord{.id = wire::SymbolId{id},
                              .name_size = static_cast<uint16_t>(name.size())},
           name);
    Define(wire::SymbolFrameRecord{.id = wire::FrameId{id}, .symbol = wire::SymbolId{id}});
    return wire::FrameId{id};
  }

  std::string_view NameOf(wire::FrameId id) {
    return writer_.NameOf(catalog_.StackOf(wire::BytesOf(id), false).at(0));
  }

  recording::Writer writer_{std::move(*os::Open("/dev/null", O_WRONLY)), "nowhere", {}};
  symbols::Symbolizer symbolizer_;
  FrameCatalog catalog_{0, writer_, symbolizer_};
};

TEST_F(Epochs, TheFirstAndTheLastTwoAreKnownAlsoAsTheNumbersComeRound) {
  catalog_.AllowRenewals();
  std::vector<wire::FrameId> ids;
  for (uint32_t epoch = 0; ids.size() < 2050; epoch = wire::NextEpoch(epoch)) {
    ids.push_back(Begin(epoch, std::to_string(ids.size())));
  }
  EXPECT_EQ(NameOf(ids[0]), "0");
  EXPECT_EQ(NameOf(ids[2047]), "[unknown]");
  EXPECT_EQ(NameOf(ids[2048]), "2048");
  EXPECT_EQ(NameOf(ids[2049]), "2049");
}

TEST_F(Epochs, NoneBeginsUnlessThatIsAllowed) {
  EXPECT_EQ(NameOf(Begin(0, "first")), "first");
  EXPECT_EQ(NameOf(Begin(1, "second")), "[unknown]");
}

}  // namespace
}  // namespace hotwick::recorder
