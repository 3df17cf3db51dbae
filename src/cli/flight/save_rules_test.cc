#include "cli/flight/save_rules.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <string>

namespace hotwick::cli {
namespace {

using recorder::SaveRule;
using testing::HasSubstr;
using Kind = SaveRule::Kind;

constexpr uint64_t kMs = 1'000'000;

SaveRule Parsed(std::string_view text) {
  auto rule = ParseSaveRule(text);
  if (!rule) return {.text = rule.error().message};
  rule->text.clear();
  return *rule;
}

TEST(SaveRules, ReadsEachKind) {
  EXPECT_EQ(Parsed("cpu>80% for 10s"), (SaveRule{Kind::kCpu, "", 800'000, true, 10'000 * kMs}));
  EXPECT_EQ(Parsed("CPU > 250.5 %"), (SaveRule{Kind::kCpu, "", 2'505'000, true}));
  EXPECT_EQ(Parsed("heap>90%"), (SaveRule{Kind::kHeap, "", 900'000, true}));
  EXPECT_EQ(Parsed("rss>2GB for 1m"), (SaveRule{Kind::kRss, "", 2ULL << 30, false, 60'000 * kMs}));
  EXPECT_EQ(Parsed("gc>200ms"), (SaveRule{Kind::kGc, "", 200 * kMs}));
  EXPECT_EQ(Parsed("gc pause > 0.2s"), Parsed("gc>200ms"));
  EXPECT_EQ(Parsed("pause>1s"), (SaveRule{Kind::kPause, "", 1000 * kMs}));
  EXPECT_EQ(Parsed("exception java.io.*"),
            (SaveRule{.kind = Kind::kException, .glob = "java.io.*"}));
  EXPECT_EQ(Parsed("exception=Outage"), Parsed("exception Outage"));
  EXPECT_EQ(Parsed("call Cart::format>50ms"),
            (SaveRule{.kind = Kind::kCall, .above = 50 * kMs, .glob = "Cart.format"}));
  EXPECT_EQ(Parsed("call Cart.<init>>50ms").glob, "Cart.<init>");
}

TEST(SaveRules, NamesTheFaultAndShowsTheForm) {
  for (const auto& [text, fault] : std::initializer_list<std::pair<const char*, const char*>>{
           {"", "a rule begins with cpu"},
           {"memory>1GB", "a rule begins with cpu"},
           {"cpu", "unless the rule is in quotes; write it as 'cpu>80% for 10s'"},
           {"cpu<80%", "it has no '>'"},
           {"cpu>=80%", "only '>' compares"},
           {"cpu>", "nothing follows '>'"},
           {"cpu>80", "'80' is not a share of a core"},
           {"cpu>-5%", "'-5%' is not a share"},
           {"cpu>nan%", "'nan%' is not a share"},
           {"cpu>8 0%", "'8 0%' is not a share"},
           {"cpu>80,5%", "'80,5%' is not a share"},
           {"cpu>80% for 10", "'10' is not a duration"},
           {"cpu>80% and heap>90%", "is not a share"},
           {"heap>90", "neither a share nor a size"},
           {"heap>100%", "can never be above 100%"},
           {"heap used>90%", "'used' does not belong"},
           {"gc>200", "'200' is not a duration"},
           {"gc>200ms for 1s", "'for' is for the levels"},
           {"exception", "names no type"},
           {"exception A,B", "may be repeated"},
           {"call >5ms", "names no method"},
           {"call Cart.total", "it has no '>'"}}) {
    EXPECT_THAT(Parsed(text).text, HasSubstr(fault)) << text;
  }
}

TEST(SaveRules, ReadsBackWhatIsSpelledWithAnySpaces) {
  EXPECT_TRUE(rc::check([] {
    const auto gap = [] { return std::string(*rc::gen::element("", " ", "  ", "\t")); };
    const auto number = *rc::gen::inRange<uint64_t>(0, 100);
    const auto seconds = *rc::gen::inRange<uint64_t>(0, 100'000);
    const auto kind =
        *rc::gen::element(Kind::kCpu, Kind::kHeap, Kind::kRss, Kind::kGc, Kind::kCall);
    const bool is_level = kind <= Kind::kRss;
    const bool is_share = kind == Kind::kCpu || (is_level && *rc::gen::arbitrary<bool>());
    const std::string subject = std::array{
        "cpu", "heap", "rss", "gc", "", "", "call a.b.Form.before"}[static_cast<size_t>(kind)];
    std::string text = gap() + subject + gap() + ">" + gap() + std::to_string(number) + gap();
    text += (is_share ? "%" : is_level ? "MB" : "ms") + gap();
    if (is_level) text += fmt::format(" for {}{}s{}", seconds, gap(), gap());
    const SaveRule wanted{.kind = kind,
                          .above = number * (is_share   ? 10'000
                                             : is_level ? 1 << 20
                                                        : kMs),
                          .is_share = is_share,
                          .for_ns = is_level ? seconds * 1000 * kMs : 0,
                          .glob = kind == Kind::kCall ? "a.b.Form.before" : ""};
    RC_ASSERT(Parsed(text) == wanted);
  }));
}

TEST(SaveRules, AnyTextIsARuleOrAnErrorThatQuotesIt) {
  EXPECT_TRUE(rc::check([] {
    const auto piece = rc::gen::oneOf(
        rc::gen::element<std::string>(">", "<", "=", "%", " ", "for", "80", ".", "ms", "GB", "*"),
        rc::gen::resize(3, rc::gen::arbitrary<std::string>()));
    for (int round = 0; round < 20; ++round) {
      auto text = *rc::gen::element<std::string>("cpu", "heap>", "gc>", "exception", "call ", "");
      for (const auto& more :
           *rc::gen::resize(6, rc::gen::container<std::vector<std::string>>(piece))) {
        text += more;
      }
      const auto rule = ParseSaveRule(text);
      const bool sound = rule ? Parsed(rule->text) == Parsed(text)
                              : rule.error().message.starts_with("--save-when '");
      RC_ASSERT(sound);
    }
  }));
}

}  // namespace
}  // namespace hotwick::cli
