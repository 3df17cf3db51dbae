#include "unwind/rule_from_code.h"

#include <gtest/gtest.h>

#include <vector>

namespace hotwick::unwind {
namespace {

constexpr uintptr_t kCode = 0x1000;
constexpr uint8_t kTrap = 0xcc;

std::optional<Rule> RuleIn(std::vector<uint8_t> code, ProgramCounter pc) {
  code.resize(code.size() + 32, kTrap);
  return RuleFromCode(MemoryCopy(kCode, std::as_bytes(std::span(code))), pc);
}

ProgramCounter At(uintptr_t offset) { return ProgramCounter::Interrupted(kCode + offset); }
ProgramCounter After(uintptr_t offset) { return ProgramCounter::AfterCall(kCode + offset); }

Rule SavingFp(int32_t cfa_offset, int32_t fp_offset) {
  return {.fp = Rule::Fp::kAtCfa, .cfa_offset = cfa_offset, .fp_offset = fp_offset};
}

TEST(RuleFromCode, IsRightAtEachStageOfAFrame) {
  // push rbp; push rbx; sub rsp, 8; call rax; add rsp, 8; pop rbx; pop rbp; ret
  const std::vector<uint8_t> code = {0x55, 0x53, 0x48, 0x83, 0xec, 8,    0xff, 0xd0,
                                     0x48, 0x83, 0xc4, 8,    0x5b, 0x5d, 0xc3};
  EXPECT_EQ(RuleIn(code, At(0)), Rule::JustCalled());
  EXPECT_EQ(RuleIn(code, At(1)), SavingFp(16, -16));
  EXPECT_EQ(RuleIn(code, After(8)), SavingFp(32, -16));
  EXPECT_EQ(RuleIn(code, At(14)), Rule::JustCalled());
}

TEST(RuleFromCode, AFrameOfAnySizeIsLeftByItsFramePointer) {
  // push rbp; mov rbp, rsp; sub rsp, rax; leave; ret
  const std::vector<uint8_t> code = {0x55, 0x48, 0x89, 0xe5, 0x48, 0x29, 0xc4, 0xc9, 0xc3};
  EXPECT_EQ(RuleIn(code, At(0)), Rule::JustCalled());
  EXPECT_EQ(RuleIn(code, At(4)), Rule::FramePointer());
  EXPECT_EQ(RuleIn({0x48, 0x29, 0xc4, 0xc3}, At(0)), std::nullopt);
}

TEST(RuleFromCode, FindsTheWayOutOfALoopAndThroughATailCall) {
  // top: syscall; jne top; pop rbx; jmp other; int3; other: ret
  EXPECT_EQ(RuleIn({0x0f, 0x05, 0x75, 0xfc, 0x5b, 0xeb, 1, kTrap, 0xc3}, At(2)),
            Rule{.cfa_offset = 16});
  EXPECT_EQ(RuleIn({0xeb, 0xfe}, At(0)), std::nullopt);
}

TEST(RuleFromCode, DoesNotRunFromACallThatNeverReturnsIntoTheNextFunction) {
  // call abort; next: push rbx; call rax; pop rbx; ret
  EXPECT_EQ(RuleIn({0xe8, 0, 1, 0, 0, 0x53, 0xff, 0xd0, 0x5b, 0xc3}, At(0)), std::nullopt);
  EXPECT_EQ(RuleIn({0xe8, 0, 1, 0, 0, 0xc3}, After(5)), std::nullopt);
}

TEST(RuleFromCode, KnowsTheStartOfAThread) {
  // call [rbx]; mov rdi, rax; call exit
  EXPECT_EQ(RuleIn({0x90, 0xff, 0x13, 0x48, 0x89, 0xc7, 0xe8, 0, 1, 0, 0}, After(3)),
            Rule{.cfa = Rule::Cfa::kOutermost});
}

}  // namespace
}  // namespace hotwick::unwind
