#include "unwind/instructions.h"

#include <gtest/gtest.h>

#include <array>
#include <random>

#include "unwind/arm64/decoder.h"
#include "unwind/arm64/test_code.h"
#include "unwind/eh_frame.h"
#include "unwind/lost_frame_pointer.h"
#include "unwind/prolog.h"

namespace hotwick::unwind {
namespace {

using namespace test_code;  // NOLINT(google-build-using-namespace)
using arm64::kNoRegister;
using Kind = arm64::Instruction::Kind;

arm64::Instruction Decoded(uint32_t word) {
  const auto instruction = arm64::Decode(word);
  EXPECT_TRUE(instruction) << std::hex << word;
  return instruction.value_or(arm64::Instruction{});
}

Rule Saved(int32_t cfa, int32_t record, Register base = kStackPointer) {
  return {Rule::Cfa::kOffset, base, Rule::Fp::kAtCfa, cfa, record, record + 8};
}

TEST(Decode, KnowsWhatMovesTheStack) {
  const std::vector<std::pair<uint32_t, int64_t>> changes = {
      {kPush48, -48},         {kPop48, 48},      {kSaveAt16, 0},
      {0xd14043ff, -0x10000}, {0xf81f0ffe, -16}, {0xf84107fe, 16},
      {0xadbf07e0, -32},      {0x0c9f2fe0, 32},  {0x4cdfafe0, 32}};
  for (const auto& [word, change] : changes) {
    EXPECT_EQ(Decoded(word).StackChange(), change) << std::hex << word;
  }
  EXPECT_EQ(Decoded(0x043f57df).target, arm64::kSp);  // addvl sp, sp, #-2
}

TEST(Decode, KnowsConstants) {
  EXPECT_EQ(Decoded(0xd2824608).immediate, 0x1230);
  EXPECT_EQ(Decoded(0x928001e9).immediate, -16);
  EXPECT_EQ(Decoded(0xb27c17e8).immediate, 0x3f0);
  EXPECT_EQ(Decoded(0x927cee9f).immediate, -16);  // and sp, x20, #-16
  EXPECT_EQ(Decoded(0xf85f83b4).immediate, -8);   // ldur x20, [x29, #-8]
}

TEST(Decode, KnowsWhichRegisterIsOverwritten) {
  for (const uint32_t word : {0xb940001e, 0xf861681e}) EXPECT_EQ(Decoded(word).target, arm64::kLr);
  // cmp sp, x8; ccmp; prfm; paciasp
  for (const uint32_t word : {0xeb2863ffU, 0xfa410004U, 0xf98003c0U, kSign}) {
    EXPECT_EQ(Decoded(word).target, kNoRegister) << std::hex << word;
  }
}

TEST(Decode, KnowsTheFlow) {
  EXPECT_EQ(Decoded(CallBy(-8)).immediate, -32);
  EXPECT_TRUE(Decoded(CallBy(-8)).is_direct_call());
  EXPECT_EQ(Decoded(0x37000068).immediate, 12);  // tbnz
  EXPECT_EQ(Decoded(0x54000048).kind, Kind::kBranch);
  EXPECT_EQ(Decoded(0xd65f0bff).base, arm64::kLr);  // retaa
  EXPECT_FALSE(arm64::Decode(kTrap));
  EXPECT_FALSE(arm64::Decode(0));
}

TEST(PrologRule, FollowsEachInstruction) {
  const Code code = {kSign, kGrow32, kSaveAt16, kFpAt16, kGrowByX8, kCallX8};
  const auto rule = [&](uintptr_t index) { return PrologRule(MemoryOf(code), kCode, At(index)); };
  EXPECT_EQ(rule(1), Rule::JustCalled());
  EXPECT_EQ(rule(2), (Rule{.cfa_offset = 32, .return_offset = Rule::kInLinkRegister}));
  EXPECT_EQ(rule(3), Saved(32, -16));
  EXPECT_EQ(rule(6), Rule::FramePointer());
  EXPECT_EQ(PrologRule(MemoryOf({kPush48, kFpFromSp}), kCode, At(2)),
            Saved(48, -48, kFramePointer));
}

TEST(EpilogRule, FollowsWhatIsLeftOfIt) {
  const Code code = {kCallX8, kLoadAt16, kShrink32, kAuthenticate, kReturn, kJumpX8, JumpBy(99)};
  const auto rule = [&](uintptr_t at) { return EpilogRule(MemoryOf(code), At(at), kCode, At(7)); };
  EXPECT_FALSE(rule(0));
  EXPECT_EQ(rule(1), Saved(32, -16));
  EXPECT_EQ(rule(2), (Rule{.cfa_offset = 32, .return_offset = Rule::kInLinkRegister}));
  EXPECT_EQ(rule(4), Rule::JustCalled());
  EXPECT_FALSE(rule(5));
  EXPECT_EQ(rule(6), Rule::JustCalled());
}

TEST(FollowsCall, TakesBothKindsAndNothingElse) {
  const Code code = {kCallX8, CallBy(8), kJumpX8};
  EXPECT_TRUE(FollowsCall(MemoryOf(code), At(1)));
  EXPECT_TRUE(FollowsCall(MemoryOf(code), At(2)));
  EXPECT_FALSE(FollowsCall(MemoryOf(code), At(3)));
  EXPECT_FALSE(FollowsCall(MemoryOf(code), At(0)));
}

TEST(Stubs, AreKnownWithoutTables) {
  const Code code = {0x90000010, 0xf9400611, 0x91002210, 0xd61f0220, 0xd2801168, 0xd4000001};
  for (const uintptr_t index : {0, 1, 2, 3}) {
    EXPECT_EQ(LinkageStubRule(MemoryOf(code), At(index)), Rule::JustCalled());
    EXPECT_FALSE(IsSignalReturn(MemoryOf(code), At(index)));
  }
  EXPECT_FALSE(LinkageStubRule(MemoryOf(code), At(4)));
  EXPECT_TRUE(IsSignalReturn(MemoryOf(code), At(4)));
}

// The first function calls the second, which calls the leaf at 9.
const Code kCalls = {CallBy(2), kReturn,   kGrow32, kSaveAt16, kFpAt16,
                     kCallX8,   CallBy(3), kNop,    kReturn,   kNop};
constexpr uintptr_t kStack = 0x8000;

TEST(LostRegisters, AreFoundByTheCode) {
  const std::array<uintptr_t, 4> words = {0, 0, 0x9000, At(1)};
  const MemoryCopy stack(kStack, std::as_bytes(std::span(words)));
  const MemoryCopy code = MemoryOf(kCalls);
  const FpDistance distance = MeasureFpDistance(code, At(2), At(7));
  EXPECT_TRUE(distance.exact);
  EXPECT_EQ(FindLostFp(code, stack, At(2), kStack, distance), kStack + 16);
  EXPECT_EQ(FindLostFp(code, stack, At(2), kStack, {}), kStack + 16);
  EXPECT_EQ(FindLostReturn(code, stack, At(9), kStack), At(7));
  EXPECT_FALSE(MeasureFpDistance(MemoryOf({kPush48, kFpFromSp, kGrowByX8}), kCode, At(3)).exact);
}

TEST(LostRegisters, AreNotTakenFromAStaleFrame) {
  const std::array<uintptr_t, 6> words = {0, 0, 0, 0, 0x9000, At(1)};
  const MemoryCopy stack(kStack, std::as_bytes(std::span(words)));
  EXPECT_FALSE(FindLostReturn(MemoryOf(kCalls), stack, At(9), kStack));
  EXPECT_FALSE(FindLostReturn(MemoryOf(kCalls), stack, At(8), kStack + 16));
}

TEST(Rules, OfAnyCodeNeverLeadDown) {
  std::mt19937 random(1);
  const std::array<uintptr_t, 64> words{};
  const MemoryCopy stack(kStack, std::as_bytes(std::span(words)));
  Registers registers = Registers::Only({ProgramCounter::Interrupted(At(8)), kStack + 64, kStack});
  registers[kReturnAddress] = kCode;
  int callers = 0;
  for (int round = 0; round < 5000; ++round) {
    Code code(16);
    for (uint32_t& word : code) word = static_cast<uint32_t>(random() | 0x3e0);  // Based on sp.
    for (const Rule& rule : {PrologRule(MemoryOf(code), kCode, At(8)),
                             EpilogRule(MemoryOf(code), At(8), kCode, At(16)).value_or(Rule{})}) {
      const auto caller = CallerOf(registers.frame(), rule, stack, &registers);
      ASSERT_TRUE(!caller || caller->sp >= registers.frame().sp);
      callers += caller ? 1 : 0;
    }
  }
  EXPECT_GT(callers, 0);
}

}  // namespace
}  // namespace hotwick::unwind
