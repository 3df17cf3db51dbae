#include "unwind/eh_frame.h"

#include <gtest/gtest.h>

#include <array>
#include <random>
#include <vector>

namespace hotwick::unwind {
namespace {

using Bytes = std::vector<uint8_t>;

constexpr uintptr_t kTable = 0x10000;
constexpr uintptr_t kFunction = 0x20000;
constexpr uint32_t kFunctionSize = 0x100;

void Add(Bytes& bytes, const Bytes& more) { bytes.insert(bytes.end(), more.begin(), more.end()); }

void AddWord(Bytes& bytes, uint64_t word) {
  for (int shift = 0; shift < 32; shift += 8) bytes.push_back(static_cast<uint8_t>(word >> shift));
}

// A header, a CIE that starts as after a call, and one FDE with `instructions`.
Bytes SectionWith(const Bytes& instructions) {
  const Bytes common = {0, 0, 0, 0, 1, 'z', 'R', 0, 1, 0x78, 16, 1, 0x1b, 0x0c, 7, 8, 0x90, 1};
  constexpr size_t kCommonAt = 20;
  Bytes bytes = {1, 0x1b, 0x03, 0x3b, 0, 0, 0, 0, 1, 0, 0, 0};
  AddWord(bytes, kFunction - kTable);
  AddWord(bytes, kCommonAt + 4 + common.size());
  AddWord(bytes, common.size());
  Add(bytes, common);
  AddWord(bytes, 13 + instructions.size());
  AddWord(bytes, bytes.size() - kCommonAt);
  AddWord(bytes, kFunction - (kTable + bytes.size()));
  AddWord(bytes, kFunctionSize);
  bytes.push_back(0);
  Add(bytes, instructions);
  return bytes;
}

std::optional<NativeFunction> Find(const Bytes& section, uintptr_t instruction) {
  return FindInEhFrame(MemoryCopy(kTable, std::as_bytes(std::span(section))), kTable, instruction);
}

std::optional<Rule> RuleAt(const Bytes& instructions, uintptr_t offset) {
  return Find(SectionWith(instructions), kFunction + offset).value_or(NativeFunction{}).rule;
}

// push rbp; mov rbp, rsp; ...; an epilog at +20, and more of the body after it.
const Bytes kFramed = {0x41, 0x0e, 16, 0x86, 2, 0x43, 0x0d, 6, 0x50, 0x0a, 0x0c, 7, 8, 0x41, 0x0b};

TEST(EhFrame, FollowsAPrologAndAnEpilog) {
  EXPECT_EQ(RuleAt(kFramed, 0), Rule::JustCalled());
  EXPECT_EQ(RuleAt(kFramed, 1), (Rule{.fp = Rule::Fp::kAtCfa, .cfa_offset = 16, .fp_offset = -16}));
  EXPECT_EQ(RuleAt(kFramed, 19), Rule::FramePointer());
  EXPECT_EQ(RuleAt(kFramed, 20), (Rule{.fp = Rule::Fp::kAtCfa, .cfa_offset = 8, .fp_offset = -16}));
  EXPECT_EQ(RuleAt(kFramed, 21), Rule::FramePointer());
}

TEST(EhFrame, CoversOnlyTheFunction) {
  const Bytes section = SectionWith({});
  EXPECT_FALSE(Find(section, kFunction - 1));
  EXPECT_FALSE(Find(section, kFunction + kFunctionSize));
  EXPECT_EQ(Find(section, kFunction + kFunctionSize - 1).value_or(NativeFunction{}).start,
            kFunction);
}

TEST(EhFrame, AnUndefinedReturnAddressIsTheRoot) {
  EXPECT_EQ(RuleAt({0x07, 16}, 0), Rule{.cfa = Rule::Cfa::kOutermost});
}

TEST(EhFrame, KnowsTheExpressionsOfRealignedFramesAndOfThePlt) {
  EXPECT_EQ(RuleAt({0x10, 6, 2, 0x76, 0, 0x0f, 3, 0x76, 0x78, 0x06}, 0),
            (Rule{Rule::Cfa::kLoaded, kFramePointer, Rule::Fp::kAtFp, -8, 0}));
  const Bytes plt = {0x0f, 11, 0x77, 8, 0x80, 0, 0x3f, 0x1a, 0x3b, 0x2a, 0x33, 0x24, 0x22};
  EXPECT_EQ(RuleAt(plt, 16 + 10), Rule::JustCalled());
  EXPECT_EQ(RuleAt(plt, 16 + 11), Rule{.cfa_offset = 16});
}

TEST(EhFrame, GivesNoRuleRatherThanAWrongOne) {
  EXPECT_FALSE(RuleAt({0x09, 16, 5}, 0));             // The return address is in a register.
  EXPECT_FALSE(RuleAt({0x0f, 3, 0x77, 8, 0x22}, 0));  // Some other expression.
  EXPECT_FALSE(RuleAt({0x0b}, 0));                    // Nothing was remembered.
  EXPECT_FALSE(RuleAt({0x0e}, 0));                    // Cut short.
}

TEST(EhFrame, EndsOnDamagedTables) {
  std::mt19937 random(1);
  int found = 0;
  for (int round = 0; round < 20'000; ++round) {
    Bytes section = SectionWith(kFramed);
    for (int i = 0; i < 3; ++i) section[random() % section.size()] = static_cast<uint8_t>(random());
    const uintptr_t instruction = kFunction + random() % 32;
    if (const auto function = Find(section, instruction)) {
      ASSERT_LE(function->start, instruction);
      ++found;
    }
  }
  EXPECT_GT(found, 0);
}

class Step : public testing::Test {
 protected:
  static constexpr uintptr_t kStack = 0x7000;
  std::array<uintptr_t, 4> words_ = {0x111, kStack + 32, 0x7f00, 0x333};
  MemoryCopy stack_{kStack, std::as_bytes(std::span(words_))};
  FrameContext frame_{ProgramCounter::Interrupted(0x999), kStack, kStack + 16};
};

TEST_F(Step, AppliesEachKindOfRule) {
  const FrameContext framed{ProgramCounter::AfterCall(0x333), kStack + 32, 0x7f00};
  EXPECT_EQ(CallerOf(frame_, Rule::JustCalled(), stack_),
            (FrameContext{ProgramCounter::AfterCall(0x111), kStack + 8, frame_.fp}));
  EXPECT_EQ(CallerOf(frame_, Rule::FramePointer(), stack_), framed);
  EXPECT_EQ(CallerOf(frame_, {Rule::Cfa::kLoaded, kFramePointer, Rule::Fp::kAtFp, -8, 0}, stack_),
            framed);
}

TEST_F(Step, NeverLeavesTheCopyOrGoesDown) {
  EXPECT_FALSE(CallerOf(frame_, {.cfa_offset = 40}, stack_));
  EXPECT_FALSE(CallerOf(frame_, {.cfa_offset = 0}, stack_));
  EXPECT_FALSE(CallerOf(frame_, {.cfa = Rule::Cfa::kSignal}, stack_));
  EXPECT_FALSE(CallerOf(frame_, {.base = Register::kRbx, .cfa_offset = 8}, stack_));
}

TEST(ProgramCounter, AReturnAddressMeansTheCallBeforeIt) {
  EXPECT_EQ(ProgramCounter::AfterCall(0x100).instruction(), 0xffU);
  EXPECT_EQ(ProgramCounter::Interrupted(0x100).instruction(), 0x100U);
}

}  // namespace
}  // namespace hotwick::unwind
