#include "agent/hotspot/arm64/lookahead.h"

#include <gtest/gtest.h>

#include <random>

#include "agent/hotspot/thread_fields.h"
#include "unwind/arm64/test_code.h"

namespace hotwick::hotspot {
namespace {

using namespace unwind::test_code;  // NOLINT(google-build-using-namespace)
using unwind::Rule;

constexpr uintptr_t kStack = 0x8000;
constexpr uintptr_t kCaller = 0x4444;

// Slot i of the stack holds the address of slot i + 4, and fp points to slot 6.
class Ahead : public testing::Test {
 protected:
  Ahead() {
    for (size_t i = 0; i < words_.size(); ++i) words_[i] = Slot(i + 4);
    registers_[unwind::kReturnAddress] = kCaller;
  }
  static uintptr_t Slot(size_t index) { return kStack + index * sizeof(uintptr_t); }

  // The caller at the first return or indirect jump.
  Caller Run(const Code& words) {
    const unwind::MemoryCopy code = MemoryOf(words);
    const unwind::MemoryCopy stack(kStack, std::as_bytes(std::span(words_)));
    Lookahead ahead(code);
    ahead.Start(start_, &registers_, stack, {kCode, code.end()});
    while (const auto stop = ahead.Next()) {
      if (stop == Lookahead::Stop::kReturn || stop == Lookahead::Stop::kIndirectJump) {
        return ahead.CallerAtTop();
      }
    }
    return {};
  }
  std::optional<Rule> RuleOf(const Code& code) { return Run(code).RuleFrom(start_); }

 private:
  std::array<uintptr_t, 16> words_;
  unwind::FrameContext start_{unwind::ProgramCounter::Interrupted(kCode), Slot(0), Slot(6)};
  unwind::Registers registers_ = unwind::Registers::Only(start_);
};

TEST_F(Ahead, APrologAndItsEpilogCancel) {
  EXPECT_EQ(RuleOf({kGrow32, kSaveAt16, kCallX8, kLoadAt16, kShrink32, kReturn}),
            Rule::JustCalled());
  EXPECT_EQ(RuleOf({kSign, kPush48, kFpFromSp, kGrowByX8, kSpFromFp, kPop48, kReturn}),
            Rule::JustCalled());
  EXPECT_EQ(Run({kReturn}).pc.number, kCaller);
}

TEST_F(Ahead, AnEpilogGivesTheFrame) {
  EXPECT_EQ(RuleOf({kLoadAt16, kShrink32, kReturn}),
            (Rule{.fp = Rule::Fp::kAtCfa, .cfa_offset = 32, .fp_offset = -16}));
  EXPECT_EQ(RuleOf({kGrowByX8, kSpFromFp, kPop16, kReturn}), Rule::FramePointer());
}

TEST_F(Ahead, FollowsASizeInARegister) {
  // mov x8, #0x1230; movk x8, #1, lsl #16
  EXPECT_EQ(Run({0xd2824608, 0xf2a00028, kShrinkByX8, kReturn}).sp.number, kStack + 0x11230);
  EXPECT_FALSE(Run({kShrinkByX8, kReturn}).frame());
}

TEST_F(Ahead, ACallOrALoadEndsWhatTheLinkRegisterSays) {
  EXPECT_FALSE(Run({kCallX8, kReturn}).frame());
  EXPECT_FALSE(Run({0xb940001e, kReturn}).frame());  // ldr w30, [x0]
}

TEST_F(Ahead, LeavesLoopsAndDeadEnds) {
  EXPECT_EQ(RuleOf({kSkipIfZero, JumpBy(-1), kReturn}), Rule::JustCalled());
  EXPECT_EQ(RuleOf({kSkipIfZero, JumpBy(999), kReturn}), Rule::JustCalled());
  EXPECT_EQ(RuleOf({kSkipIfZero, kTrap, kReturn}), Rule::JustCalled());
  EXPECT_FALSE(Run({0x90000008, 0x91010108, kJumpX8}).frame());  // adrp x8; add x8
  EXPECT_TRUE(Run({kNop, kNop, kJumpX8}).frame());
}

TEST_F(Ahead, EndsOnAnyWords) {
  std::mt19937 random(1);
  int callers = 0;
  for (int round = 0; round < 2000; ++round) {
    Code code(8, kReturn);
    for (size_t at = 0; at < 7; ++at) code[at] = static_cast<uint32_t>(random());
    callers += Run(code).frame() ? 1 : 0;
  }
  EXPECT_GT(callers, 0);
}

TEST(PushedForCall, IsNotAnEpilog) {
  const Code code = {kNop, 0x910043ff, 0xa8c133e8, kPop16, kShrink32};
  for (const uintptr_t index : {0, 1, 2}) EXPECT_EQ(PushedForCall(MemoryOf(code), At(index)), 16);
  for (const uintptr_t index : {3, 4}) EXPECT_EQ(PushedForCall(MemoryOf(code), At(index)), 0);
}

TEST(ThreadFields, AreReadFromTheCode) {
  constexpr uint32_t kLoad = 0xf941a388;                     // ldr x8, [x28, #832]
  const Code code = {kLoad, 0x9100011f, kLoad, 0x37000068};  // mov sp, x8; tbnz w8, #0
  const std::string_view bytes(reinterpret_cast<const char*>(code.data()), 16);
  EXPECT_EQ(ContinuationEntryField(MemoryOf(code), At(0)), 832);
  EXPECT_FALSE(ContinuationEntryField(MemoryOf(code), At(2)));
  EXPECT_EQ(PollFieldIn(bytes), 832);
  EXPECT_FALSE(PollFieldIn(bytes.substr(0, 8)));
}

}  // namespace
}  // namespace hotwick::hotspot
