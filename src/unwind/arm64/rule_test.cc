#include "unwind/rule.h"

#include <gtest/gtest.h>

#include <array>
#include <vector>

#include "unwind/cfi_program.h"

namespace hotwick::unwind {
namespace {

using Bytes = std::vector<uint8_t>;

// After a CIE that starts with the CFA at sp.
std::optional<Rule> RuleAt(const Bytes& own, uintptr_t index) {
  Bytes bytes = {0x0c, 31, 0};
  bytes.insert(bytes.end(), own.begin(), own.end());
  const MemoryCopy memory(0x100, std::as_bytes(std::span(bytes)));
  DwarfCursor cursor(memory, memory.start());
  const DwarfCursor common = cursor.Take(3);
  return CfiProgram({4, -8}, 0, 4 * index).Run(common, cursor.Take(own.size()));
}

TEST(CfiProgram, FollowsTheLinkRegisterOntoTheStackAndBack) {
  // paciasp; stp x29, x30, [sp, #-48]!; ...; ldp x29, x30, [sp], #48
  const Bytes own = {0x41, 0x2d, 0x41, 0x0e, 48, 0x9d, 6, 0x9e, 5, 0x44, 0xde, 0xdd, 0x0e, 0};
  EXPECT_EQ(RuleAt(own, 1), Rule::JustCalled());
  EXPECT_EQ(RuleAt(own, 2),
            (Rule{Rule::Cfa::kOffset, kStackPointer, Rule::Fp::kAtCfa, 48, -48, -40}));
  EXPECT_EQ(RuleAt(own, 6), Rule::JustCalled());
  EXPECT_EQ(RuleAt({0x07, 30}, 0).value_or(Rule{}).cfa, Rule::Cfa::kOutermost);
  EXPECT_FALSE(RuleAt({0x09, 30, 15}, 0));
}

class Step : public testing::Test {
 protected:
  Step() { registers_[kReturnAddress] = 0x444; }

  static constexpr uintptr_t kStack = 0x7000;
  std::array<uintptr_t, 4> words_ = {0x7f00, 0x111, 0, 0};
  MemoryCopy stack_{kStack, std::as_bytes(std::span(words_))};
  FrameContext frame_{ProgramCounter::Interrupted(0x998), kStack, 0x7100};
  Registers registers_ = Registers::Only(frame_);
};

TEST_F(Step, ALeafReturnsByTheLinkRegisterOnlyOnce) {
  FrameContext frame = frame_;
  ASSERT_TRUE(MoveToCaller(frame, Rule::JustCalled(), stack_, &registers_));
  EXPECT_EQ(frame, (FrameContext{ProgramCounter::AfterCall(0x444), kStack, 0x7100}));
  EXPECT_FALSE(MoveToCaller(frame, Rule::JustCalled(), stack_, &registers_));
}

TEST_F(Step, ALinkRegisterThatIsNotKnownLeadsNowhere) {
  EXPECT_FALSE(CallerOf(frame_, Rule::JustCalled(), stack_));
  const Registers blocked = Registers::Only(frame_);
  EXPECT_FALSE(CallerOf(frame_, Rule::JustCalled(), stack_, &blocked));
}

TEST_F(Step, ASignedReturnAddressIsFoundWhereverItWasSaved) {
  asm("mov x30, %0; hint #25; mov %0, x30" : "+r"(words_[1]) : : "x30");  // paciasp
  EXPECT_EQ(
      CallerOf(frame_, {Rule::Cfa::kOffset, kStackPointer, Rule::Fp::kAtCfa, 32, -32, -24}, stack_),
      (FrameContext{ProgramCounter::AfterCall(0x111), kStack + 32, 0x7f00}));
}

}  // namespace
}  // namespace hotwick::unwind
