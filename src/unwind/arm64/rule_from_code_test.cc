#include "unwind/rule_from_code.h"

#include <gtest/gtest.h>

#include "unwind/arm64/test_code.h"

namespace hotwick::unwind::test_code {
namespace {

std::optional<Rule> RuleBefore(const Code& code, uintptr_t index) {
  return RuleFromCode(MemoryOf(code), ProgramCounter::Interrupted(At(index)));
}

std::optional<Rule> RuleInCall(const Code& code, uintptr_t index) {
  return RuleFromCode(MemoryOf(code), ProgramCounter::AfterCall(At(index + 1)));
}

Rule FrameOf48(Register base) {
  return {.base = base,
          .fp = Rule::Fp::kAtCfa,
          .cfa_offset = 48,
          .fp_offset = -48,
          .return_offset = -40};
}

TEST(RuleFromCode, IsRightAtEachStageOfAFrame) {
  const Code code = {kPush48, kFpFromSp, kCallX8, kSkipIfZero, JumpBy(-2), kPop48, kReturn};
  EXPECT_EQ(RuleBefore(code, 0), Rule::JustCalled());
  EXPECT_EQ(RuleBefore(code, 1), FrameOf48(kStackPointer));
  EXPECT_EQ(RuleInCall(code, 2), FrameOf48(kStackPointer));
  EXPECT_EQ(RuleBefore(code, 6), Rule::JustCalled());
}

TEST(RuleFromCode, AFrameOfAnySizeIsLeftByItsFramePointer) {
  EXPECT_EQ(RuleBefore({kGrowByX8, kSpFromFp, kPop48, kReturn}, 0), FrameOf48(kFramePointer));
  EXPECT_EQ(RuleBefore({kShrinkByX8, kReturn}, 0), std::nullopt);
}

TEST(RuleFromCode, DoesNotRunFromACallThatNeverReturnsIntoTheNextFunction) {
  EXPECT_EQ(RuleInCall({CallBy(100), kPush48, kCallX8, kPop48, kReturn}, 0), std::nullopt);
  EXPECT_EQ(RuleBefore({JumpBy(0)}, 0), std::nullopt);
}

TEST(RuleFromCode, KnowsTheStartOfAThread) {
  EXPECT_EQ(RuleInCall({kCallX8, CallBy(100), kReturn}, 0), Rule{.cfa = Rule::Cfa::kOutermost});
  // Here the outer call returns.
  EXPECT_EQ(RuleInCall({kCallX8, CallBy(2), kJumpX8, kReturn}, 0), std::nullopt);
}

}  // namespace
}  // namespace hotwick::unwind::test_code
