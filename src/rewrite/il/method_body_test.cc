#include "rewrite/il/method_body.h"

#include <gtest/gtest.h>

#include "rewrite/il/test_module.h"

namespace hotwick::rewrite::il::test {
namespace {

bool IsRead(const Blob& bytes) { return MethodBody().Read(bytes); }

TEST(MethodBody, ReadsTinyAndFatHeaders) {
  MethodBody body;
  const Blob tiny = Join({Tiny({0x02, 0x2a}), {0xff, 0xff}});
  ASSERT_TRUE(body.Read(tiny));
  EXPECT_EQ(Copy(body.code()), (Blob{0x02, 0x2a}));
  EXPECT_EQ(body.header().max_stack, 8);
  EXPECT_FALSE(body.header().zeroes_locals);

  const Blob fat = Fat({0x2a}, 0x1100'0007);
  ASSERT_TRUE(body.Read(fat));
  EXPECT_EQ(body.instructions().size(), 1U);
  EXPECT_EQ(body.header().locals, 0x1100'0007U);
  EXPECT_TRUE(body.header().zeroes_locals);
}

TEST(MethodBody, APrefixIsPartOfItsInstruction) {
  const Blob bytes = Tiny(Join({With(Op::kConstrained, 0x1b00'0001),
                                {0xfe, 0x14},
                                With(Op::kCallvirt, 0x0a00'0002),
                                {0xfe, 0x12, 1, 0xfe, 0x13, 0x4a, 0x2a}}));
  MethodBody body;
  ASSERT_TRUE(body.Read(bytes));
  ASSERT_EQ(body.instructions().size(), 3U);
  const Instruction& call = body.instructions()[0];
  EXPECT_TRUE(call.op == Op::kCallvirt && call.tail && call.constrained);
  EXPECT_EQ(call.operand, 0x0a00'0002U);
  EXPECT_EQ(body.instructions()[1].size, 6U);
}

TEST(MethodBody, TargetsBecomeOffsets) {
  const Blob bytes =
      Tiny(Join({{0x00}, With(Op::kSwitch, 2), Fixed(4, 2), Fixed(4, -14), {0x2b, 0xf1, 0x2a}}));
  MethodBody body;
  ASSERT_TRUE(body.Read(bytes));
  EXPECT_EQ(body.SwitchTarget(body.instructions()[1], 0), 16U);
  EXPECT_EQ(body.SwitchTarget(body.instructions()[1], 1), 0U);
  EXPECT_EQ(body.instructions()[2].operand, 1U);
}

TEST(MethodBody, ReadsSmallAndFatClauses) {
  for (const Section section : {Section::kSmall, Section::kFat}) {
    const Blob bytes = Fat(
        Blob(7, 0x2a), 0,
        {{ClauseKind::kFilter, 0, 1, 2, 3, 1, 0}, {ClauseKind::kCatch, 0, 3, 3, 7, 0, 0x0100'0009}},
        section);
    MethodBody body;
    ASSERT_TRUE(body.Read(bytes));
    ASSERT_EQ(body.clauses().size(), 2U);
    EXPECT_EQ(body.clauses()[0].filter, 1U);
    EXPECT_EQ(body.clauses()[1].handler_end, 7U);
    EXPECT_EQ(body.clauses()[1].caught, 0x0100'0009U);
  }
}

TEST(MethodBody, RejectsWhatPointsAtNoInstruction) {
  const Blob code = Join({With(Op::kLdcI4, 0), {0x26, 0x2a}});
  EXPECT_TRUE(IsRead(Tiny(Join({{0x2b, 5}, code}))));
  EXPECT_FALSE(IsRead(Tiny(Join({{0x2b, 1}, code}))));
  EXPECT_FALSE(IsRead(Tiny(Join({{0x2b, 7}, code}))));
  EXPECT_FALSE(IsRead(Tiny(Join({With(Op::kSwitch, 1), Fixed(4, 2), code}))));
  EXPECT_FALSE(IsRead(Fat(code, 0, {{ClauseKind::kFinally, 0, 3, 5, 7}})));
  EXPECT_FALSE(IsRead(Fat(code, 0, {{ClauseKind::kFinally, 0, 5, 5, 8}})));
}

TEST(MethodBody, RejectsWhatIsNoInstruction) {
  EXPECT_FALSE(IsRead(Tiny({})));
  EXPECT_FALSE(IsRead(Tiny({0x2a, 0x00})));
  EXPECT_FALSE(IsRead(Tiny({0x24, 0x2a})));
  EXPECT_FALSE(IsRead(Tiny({0xfe, 0x14, 0x2a})));
  EXPECT_FALSE(IsRead(Tiny({0x2a, 0xfe, 0x13})));
  EXPECT_FALSE(IsRead(Tiny(With(Op::kSwitch, UINT32_MAX))));
}

TEST(MethodBody, RejectsEveryPartOfABody) {
  const Blob whole = Fat({0x00, 0xdc, 0x2a}, 0, {{ClauseKind::kFinally, 0, 1, 1, 2}});
  ASSERT_TRUE(IsRead(whole));
  for (size_t size = 0; size < whole.size(); ++size) {
    EXPECT_FALSE(IsRead(Copy(Bytes(whole).first(size)))) << size;
  }
}

}  // namespace
}  // namespace hotwick::rewrite::il::test
