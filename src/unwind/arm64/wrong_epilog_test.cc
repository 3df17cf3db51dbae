#include <gtest/gtest.h>

#include <array>

#include "unwind/eh_frame.h"

namespace hotwick::unwind {
namespace {

constexpr uintptr_t kBase = 0x10000;
constexpr uint32_t kCode = 76;

// A function whose description takes what its epilog frees off a CFA that counts from fp.
struct Image {
  std::array<uint8_t, 4> table_header{1, 0x1b, 0x03, 0x3b};
  std::array<uint32_t, 4> table{16, 1, kCode, 40};
  std::array<uint32_t, 2> common_header{16, 0};
  std::array<uint8_t, 12> common{1, 'z', 'R', 0, 4, 0x78, 30, 1, 0x1b, 0x0c, 31, 0};
  std::array<uint32_t, 4> header{32, 24, kCode - 48, 24};
  std::array<uint8_t, 20> program{0,    0x42, 0x0c, 29,   48, 0x9d, 6, 0x9e, 5,  // fp + 48
                                  0x42, 0x0e, 16,                                // fp + 16
                                  0x41, 0xdd, 0xde, 0x13, 4};                    // fp - 32
  std::array<uint32_t, 6> code{0xa9bd'7bfd,   // stp fp, lr, [sp, #-48]!
                               0x9100'03fd,   // mov fp, sp
                               0xd100'83ff,   // sub sp, sp, #32
                               0x9100'83ff,   // add sp, sp, #32
                               0xa8c3'7bfd,   // ldp fp, lr, [sp], #48
                               0xd61f'0120};  // br x9
};
static_assert(offsetof(Image, code) == kCode);

TEST(EhFrame, AnEpilogWhoseRulesCannotBeTrueIsReadInstead) {
  const Image image;
  const MemoryCopy memory(kBase, std::as_bytes(std::span(&image, 1)));
  const auto rule_at = [&](uintptr_t index) {
    return FindInEhFrame(memory, kBase, kBase + kCode + 4 * index).value().rule;
  };
  Rule rule{.fp = Rule::Fp::kAtCfa, .cfa_offset = 48, .fp_offset = -48, .return_offset = -40};
  EXPECT_EQ(rule_at(4), rule);
  EXPECT_EQ(rule_at(5), Rule::JustCalled());
  rule.base = kFramePointer;
  EXPECT_EQ(rule_at(3), rule);
}

}  // namespace
}  // namespace hotwick::unwind
