#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <map>
#include <memory>

#include "host/probe/arguments.h"
#include "host/probe/ledger.h"

namespace hotwick::probe {
namespace {

using Kind = wire::Literal::Kind;

TEST(Arguments, NamesAreTakenAsPeopleCopyThem) {
  const std::map<std::string, std::string> patterns = {
      {" com/shop/Cart#total(int, long) ", "com.shop.Cart.total"},
      {"Shop.Outer+Inner::Work()", "Shop.Outer.Inner.Work"},
      {"Box`1.Work", "Box.Work"},
      {"Map<TKey, TValue>.Get<U>", "Map.Get"},
      {"Box<string>.Work", "Box<string>.Work"},
      {"Box<Task>.Work", "Box<Task>.Work"},
      {"Cart.<init>", "Cart.<init>"},
      {"Program.<>c.<Main>b__0", "Program.<>c.<Main>b__0"}};
  for (const auto& [typed, pattern] : patterns) EXPECT_EQ(ToPattern(typed), pattern);
}

TEST(Arguments, APlaceIsAFileAndALine) {
  const auto plan = std::make_unique<wire::ProbePlan>();
  for (const char* bad :
       {"Cart.java", "12", ":4", "Cart.java:0", "Cart.java:4x", "a:99999999999"}) {
    EXPECT_FALSE(SetPlace(bad, *plan)) << bad;
  }
  ASSERT_TRUE(SetPlace(R"(./C:\src\Cart.cs:line 17)", *plan));
  EXPECT_EQ(plan->patterns[0].view(), R"(C:\src\Cart.cs)");
  EXPECT_EQ(plan->line, 17);
}

TEST(Arguments, ALiteralKeepsItsSpelling) {
  EXPECT_EQ(ParseLiteral("-5")->integer, -5);
  EXPECT_EQ(ParseLiteral("-5")->text.view(), "-5");
  EXPECT_EQ(ParseLiteral("2.5")->real, 2.5);
  EXPECT_EQ(ParseLiteral("null")->kind, Kind::kNull);
  for (const char* text : {"'null'", "10ms", "1 2", "", "-", "it's"}) {
    EXPECT_EQ(ParseLiteral(text)->kind, Kind::kText) << text;
  }
  EXPECT_EQ(ParseLiteral(R"("a\tb")")->text.view(), "a\tb");
  EXPECT_FALSE(ParseLiteral(std::string(2000, 'x')));
}

TEST(Latency, APercentileIsWithinHalfABucket) {
  EXPECT_TRUE(rc::check([](std::vector<uint32_t> ticks) {
    RC_PRE(!ticks.empty());
    std::ranges::sort(ticks);
    std::map<uint64_t, uint64_t> counts;
    for (const uint32_t duration : ticks) ++counts[wire::BucketOf(duration)];
    std::string tail;
    for (const auto& [bucket, count] : counts)
      tail += wire::BytesOf(wire::BucketCount{bucket, count});
    const Latency latency({.ns_per_tick = 2, .max_ticks = ticks.back()}, tail);
    RC_ASSERT(latency.count() == ticks.size());
    RC_ASSERT(latency.Max().value_or(1) == 2 * uint64_t{ticks.back()});
    for (const unsigned percent : {1, 50, 99}) {
      const double exact = 2.0 * ticks[(ticks.size() * percent + 99) / 100 - 1];
      const auto told = static_cast<double>(latency.Percentile(percent).value_or(UINT64_MAX));
      RC_ASSERT(std::abs(told - exact) <= exact / 63);
    }
  }));
  EXPECT_EQ(Latency().Percentile(50), std::nullopt);
}

class LedgerTest : public testing::Test {
 protected:
  template <typename Record>
  void Add(const Record& record, std::string_view tail = {}) {
    const std::string bytes = std::string(wire::BytesOf(record)).append(tail);
    EXPECT_TRUE(ledger_.Add({Record::kType, bytes}));
  }
  void AddNearName(std::string_view name) {
    Add(wire::NoticeRecord{wire::NoticeKind::kNearName, 0, static_cast<uint16_t>(name.size())},
        name);
  }

  wire::ProbePlan plan_{.pattern_count = 1};
  Ledger ledger_{plan_, 7};
};

TEST_F(LedgerTest, CountsWhatIsOutOfTurnOrOfTheWrongShape) {
  Add(wire::SiteRecord{1, wire::kNoSite, 1}, "a");
  Add(wire::SiteRecord{0, wire::kNoSite, 2}, "a");
  Add(wire::TallyRecord{.site = 0});
  Add(wire::NoticeRecord{wire::NoticeKind::kMatched, 0, 0, 1});
  Add(wire::SiteRecord{0, wire::kNoSite, 1}, "a");
  EXPECT_FALSE(ledger_.ReadHit({.site = 1, .kind = wire::HitKind::kRead}, "\x01"));
  EXPECT_FALSE(ledger_.ReadHit({.kind = wire::HitKind::kReturned}, "\x01"));
  EXPECT_FALSE(ledger_.ReadHit({.kind = wire::HitKind::kLine}, ""));
  EXPECT_TRUE(ledger_.ReadHit({.kind = wire::HitKind::kRead}, "\x01"));
  EXPECT_EQ(ledger_.progress().malformed, 7);
}

TEST_F(LedgerTest, LaterNearNamesReplaceTheFirst) {
  AddNearName("a");
  Add(wire::NoticeRecord{wire::NoticeKind::kArmed});
  AddNearName("b");
  AddNearName("a");
  EXPECT_THAT(ledger_.progress().near_names.at(0), testing::ElementsAre("b", "a"));
}

}  // namespace
}  // namespace hotwick::probe
