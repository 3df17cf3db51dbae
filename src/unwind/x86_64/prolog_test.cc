#include "unwind/prolog.h"

#include <gtest/gtest.h>

#include <span>
#include <string_view>

namespace hotwick::unwind {
namespace {

using std::string_view_literals::operator""sv;

Rule RuleAt(std::string_view code, uintptr_t offset) {
  constexpr uintptr_t kStart = 0x1000;
  return PrologRule(MemoryCopy(kStart, std::as_bytes(std::span(code))), kStart, kStart + offset);
}

TEST(Prolog, CountsOnlyWhatHasRun) {
  // endbr64; push rbp; mov rbp, rsp; nop
  constexpr auto kCode = "\xf3\x0f\x1e\xfa\x55\x48\x89\xe5\x90"sv;
  EXPECT_EQ(RuleAt(kCode, 0), Rule::JustCalled());
  EXPECT_EQ(RuleAt(kCode, 4), Rule::JustCalled());
  EXPECT_EQ(RuleAt(kCode, 5), (Rule{.fp = Rule::Fp::kAtCfa, .cfa_offset = 16, .fp_offset = -16}));
  EXPECT_EQ(RuleAt(kCode, 8), Rule::FramePointer());
}

TEST(Prolog, AddsUpAFrameWithoutAFramePointer) {
  // push r12; push rbp; sub rsp, 0x100; sub rsp, 8
  constexpr auto kCode = "\x41\x54\x55\x48\x81\xec\x00\x01\x00\x00\x48\x83\xec\x08"sv;
  EXPECT_EQ(RuleAt(kCode, kCode.size()),
            (Rule{.fp = Rule::Fp::kAtCfa, .cfa_offset = 24 + 0x108, .fp_offset = -24}));
}

}  // namespace
}  // namespace hotwick::unwind
