// The language as a whole: compiled here, run by the agent's evaluator, and decoded again.

#include "host/probe/expression.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <bit>
#include <memory>

#include "agent/probe/evaluator.h"
#include "agent/probe/value_writer.h"
#include "host/probe/value.h"
#include "test_frame.h"

namespace hotwick::probe {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Cases = std::initializer_list<std::pair<std::string, std::string>>;

Result<Value> Evaluate(std::string_view source, TestFrame& frame) {
  const auto plan = std::make_unique<wire::ProbePlan>();
  const Result<wire::Program> program = CompileExpression(source, plan->programs);
  if (!program) return program.error();
  agent::Members members(frame.inspector());
  agent::Evaluator evaluator(*plan, frame, members, 15'000'000);
  agent::ValueWriter writer(members);
  writer.Write(evaluator.Run(*program));
  return DecodeValues(writer.bytes()).value_or(std::vector<Value>()).at(0);
}

std::string Shown(std::string_view source, std::string_view json = kShopFrame) {
  TestFrame frame(json);
  const Result<Value> value = Evaluate(source, frame);
  return value ? Spell(*value) : "error: " + value.error().message;
}

void ExpectAll(Cases cases) {
  for (const auto& [source, shown] : cases) EXPECT_EQ(Shown(source), shown) << source;
}

TEST(Expression, ReadsArgumentsLocalsAndFields) {
  ExpectAll({{"arg1", "42"},
             {"arg0.id", "\"order-17\""},
             {"arg0.items.size > 2 && result == null", "true"},
             {"arg0.items[2]", "7"},
             {"arg0.items.get(0) + arg0.id.length()", "13"},
             {"total", "99"},
             {"this.Owner", "\"ann\""},
             {"failure.message", "\"no stock\""},
             {"arg0.type", "\"com.shop.Order\""},
             {"exception", "null"},
             {"elapsed > 10ms && elapsed < 0.02s", "true"}});
}

TEST(Expression, KnowsMapsByTheirFields) {
  ExpectAll({{"prices.Count", "2"},
             {"prices['jam']", "4"},
             {"prices['gone']", "null"},
             {"prices.ContainsKey(\"tea\")", "true"},
             {"stock[2]", "\"two\""},
             {"stock.isEmpty()", "false"},
             {"arg0.items contains 6", "true"},
             {"arg0.items contains null", "false"}});
}

TEST(Expression, FollowsTheUsualPrecedence) {
  ExpectAll({{"1 + 2 * 3 - 4 % 3", "6"},
             {"10 - 4 - 3", "3"},
             {"-(1 + 2) * 2", "-6"},
             {"7 / 2 + 7 / 2.0", "6.5"},
             {"true || false && false", "true"},
             {"!open == false", "true"},
             {"1 < 2 == 2 < 3", "true"},
             {"0x10 + 1L + 1e1", "27.0"},
             {"-9223372036854775808 / -1", "-9223372036854775808"},
             {"huge > 1 && -1 < huge", "true"}});
}

TEST(Expression, TestsStringsAndTypes) {
  ExpectAll({{"arg0.id.startsWith('order') && arg0.id endsWith '17'", "true"},
             {"arg0.id.Contains('der-')", "true"},
             {"arg0.id matches 'o*-1?'", "true"},
             {"arg0.id < 'p' && arg0.id[0] == 'o'", "true"},
             {R"('\u00e9\n' == "é\n")", "true"},
             {"arg0 is Order && !(arg0 instanceof Cart)", "true"},
             {"prices is Dictionary<string, int>", "true"},
             {"prices is Dictionary<int, int>", "false"},
             {"arg0.parent is Order", "false"}});
}

TEST(Expression, WhatCannotBeHadSaysWhyAndDecidesNothing) {
  ExpectAll({{"arg0.parent.id", "<null has no `id`>"},
             {"arg0.nothing > 1", "<com.shop.Order has no field `nothing`>"},
             {"arg2", "<there is no `arg2` here>"},
             {"arg0.items[3]", "<an index is out of range>"},
             {"arg0.items[-1]", "<an index is out of range>"},
             {"1 / 0", "<it divides by zero>"},
             {"!arg0.parent.open", "<null has no `open`>"},
             {"arg0.parent != null && arg0.parent.open", "false"},
             {"arg0.parent.open || open", "true"}});
}

TEST(Expression, ErrorsSayWhatAndWhere) {
  const Cases cases = {{"", "a value is missing at the end"},
                       {"a = 1", "write == for the = at column 3"},
                       {"é b", "an operator is wanted in place of the b at column 3"},
                       {"(a", ") is missing at the end"},
                       {"'a", "no quote ends the string at column 1"},
                       {"a.getName()", "never calls the program's code"},
                       {"exit(1)", "never calls the program's code"},
                       {"10m", "nor a duration"},
                       {"99999999999999999999", "no number of 64 bits"},
                       {R"('\ud800')", "an escape is one of"},
                       {"a is", "a type is missing"},
                       {"'" + std::string(600, 'x') + "'", "over 512 bytes"},
                       {std::string(100'000, '('), "nested more than 64 deep"},
                       {std::string(100'000, '!'), "nested more than 64 deep"}};
  for (const auto& [source, error] : cases) EXPECT_THAT(Shown(source), HasSubstr(error));
  std::string sum = "1";
  for (int term = 0; term < 200; ++term) sum += "+1";
  EXPECT_THAT(Shown(sum), HasSubstr("at most 256 steps"));
}

TEST(Expression, ArithmeticIsThatOfALong) {
  EXPECT_TRUE(rc::check([](int32_t one, int32_t other, int32_t third) {
    RC_PRE(third != 0);
    const int64_t expected = (int64_t{one} - other) / third + int64_t{one} * other % third;
    RC_ASSERT(Shown(fmt::format("({0} - {1}) / {2} + {0} * {1} % {2}", one, other, third), "{}") ==
              std::to_string(expected));
  }));
}

TEST(Values, AreSpelledForPeopleAndAsJson) {
  ExpectAll({{"arg0", R"(Order{id="order-17", weight=2.5, parent=null, items=[5, 6, 7]})"},
             {"failure", R"(Throwable{message="no stock"})"},
             {"this", R"(Cart{_total=99, Owner="ann"})"},
             {"prices", "Dictionary<string, int>{tea=3, jam=4}"}});
  TestFrame frame(kShopFrame);
  for (const auto& [source, expected] :
       Cases{{"stock", R"({"$type":"java.util.HashMap","1":"one","2":"two"})"},
             {"0.0 / 0", R"("NaN")"},
             {"huge", "18446744073709551615"},
             {"nothing", R"({"$unreadable":"there is no `nothing` here"})"}}) {
    std::string json;
    AppendJson(*Evaluate(source, frame), json);
    EXPECT_EQ(json, expected);
  }
}

TEST(Values, AFloatThatOverflowsIsStillJson) {
  std::string json;
  AppendJson({.tag = wire::ValueTag::kFloat, .bits = std::bit_cast<uint64_t>(1e300)}, json);
  EXPECT_EQ(json, R"("Infinity")");
}

TEST(Values, AreCutAndSayByHowMuch) {
  TestFrame::Json root = {{"text", std::string(1000, 'x')},
                          {"numbers", std::vector<int>(5000, 1)},
                          {"deep", {{{{1, 2}, 3}, 4}, 5}},
                          {"texts", std::vector<std::string>(100, std::string(1000, 'y'))}};
  EXPECT_EQ(Shown("text", root.dump()), '"' + std::string(256, 'x') + "…(+744)\"");
  EXPECT_THAT(Shown("numbers", root.dump()), testing::EndsWith("1, …(+4984)]"));
  EXPECT_EQ(Shown("deep", root.dump()), "[[[…(+2)], 4], 5]");
  EXPECT_LT(Shown("texts", root.dump()).size(), wire::kMaxHitValueBytes + 200);

  TestFrame frame(root.dump());
  EXPECT_THAT(Evaluate("numbers contains 2", frame)->text, HasSubstr("too many values"));
  EXPECT_LE(frame.reads(), agent::Inspector::kMaxReads);
}

TEST(Values, OfTheWrongShapeAreRefused) {
  EXPECT_FALSE(DecodeValues("\x03\x01"));
  EXPECT_FALSE(DecodeValues("\x0a"));
  EXPECT_FALSE(DecodeValues(std::string(3000, '\x0a')));
  EXPECT_FALSE(DecodeValues("\x7f"));
}

TEST(Template, PartsTextsFromExpressions) {
  wire::Programs programs;
  const auto text = CompileTemplate("{{a}} {x} and { y['}'] }}", programs);
  ASSERT_TRUE(text);
  EXPECT_THAT(text->texts, ElementsAre("{a} ", " and ", "}"));
  EXPECT_EQ(text->outputs.size(), 2);
  EXPECT_EQ(CompileTemplate("a {b", programs).error().message, "} is missing at the end");
  EXPECT_THAT(CompileTemplate("{}", programs).error().message, HasSubstr("a value is wanted"));
}

}  // namespace
}  // namespace hotwick::probe
