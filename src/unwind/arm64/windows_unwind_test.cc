#include "unwind/windows_unwind.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <cstring>
#include <vector>

namespace hotwick::unwind {
namespace {

using Bytes = std::vector<uint8_t>;
using Words = std::vector<uint32_t>;
using Rules = std::vector<std::optional<Rule>>;

constexpr uintptr_t kBase = 0x10000;
constexpr uint32_t kOnlyEpilog = 1 << 21;

MemoryCopy MemoryOf(const Words& words) { return {kBase, std::as_bytes(std::span(words))}; }

// The code lies at the base, and any record behind it.
struct Function {
  Words words;
  RuntimeFunction entry;

  std::optional<Rule> RuleAt(ProgramCounter pc) const {
    return WindowsRuleAt(MemoryOf(words), kBase, entry, pc);
  }
  Rules EveryRule() const {
    Rules rules;
    for (uint32_t at = 0; at < entry.end; at += 4) {
      rules.push_back(RuleAt(ProgramCounter::Interrupted(kBase + at)));
    }
    return rules;
  }
};

// `head` is the header but for the two lengths, and what follows it before the codes.
Function Described(uint32_t instructions, Words head, Bytes codes) {
  codes.resize((codes.size() + 3) / 4 * 4, 0xe4);
  const auto count = static_cast<uint32_t>(codes.size() / 4);
  const bool extended = head[0] == 0 && head.size() > 1;
  head[extended ? 1 : 0] |= count << (extended ? 16 : 27);
  head[0] |= instructions;
  Words words(instructions);
  words.insert(words.end(), head.begin(), head.end());
  words.resize(words.size() + count);
  std::memcpy(&words[words.size() - count], codes.data(), codes.size());
  return {words, {0, 4 * instructions, 4 * instructions}};
}

Function Packed(uint32_t word) { return {{}, {0, (word >> 2 & 0x7ff) * 4, word}}; }

constexpr uint32_t Epilogs(uint32_t count) { return count << 22; }
constexpr uint32_t Epilog(uint32_t start, uint32_t first_code) { return start | first_code << 22; }

Rule InLr(int32_t cfa) { return {.cfa_offset = cfa, .return_offset = Rule::kInLinkRegister}; }
Rule OnlyLr(int32_t cfa, int32_t at) { return {.cfa_offset = cfa, .return_offset = at}; }
// With fp and lr side by side, from `at` on.
Rule Saved(int32_t cfa, int32_t at, Register base = kStackPointer) {
  return {.base = base,
          .fp = Rule::Fp::kAtCfa,
          .cfa_offset = cfa,
          .fp_offset = at,
          .return_offset = at + 8};
}

// stp fp, lr, [sp, #-48]!; stp x19, x20, [sp, #16]; stp x21, x22, [sp, #32]; mov fp, sp
Bytes UsualCodes() { return {0xe1, 0xe6, 0xc8, 0x02, 0x85, 0xe4}; }

TEST(WindowsUnwind, IsExactInThePrologTheBodyAndEachEpilog) {
  const Rule by_sp = Saved(48, -48);
  const Rule by_fp = Saved(48, -48, kFramePointer);
  const Rules truth = {InLr(0), by_sp, by_sp, by_sp,   by_fp,  // The body begins.
                       by_sp,   by_sp, by_sp, InLr(0), by_fp,  // A return, and more of the body.
                       by_sp,   by_sp, by_sp, InLr(0), by_fp};
  const Bytes codes = UsualCodes();
  EXPECT_EQ(Described(15, {Epilogs(2), Epilog(5, 1), Epilog(10, 1)}, codes).EveryRule(), truth);
  EXPECT_EQ(Described(15, {0, 2, Epilog(5, 1), Epilog(10, 1)}, codes).EveryRule(), truth);
  EXPECT_EQ(Described(9, {kOnlyEpilog | Epilogs(1)}, codes).EveryRule(),
            Rules(truth.begin(), truth.begin() + 9));
}

TEST(WindowsUnwind, ReturnAddressIsNeverInAnEpilog) {
  const Function function = Described(9, {kOnlyEpilog | Epilogs(1)}, UsualCodes());
  EXPECT_EQ(function.RuleAt(ProgramCounter::AfterCall(kBase + 20)), Saved(48, -48, kFramePointer));
}

TEST(WindowsUnwind, FollowsALargeFrameWithOutgoingArguments) {
  // str x19, [sp, #-16]!; sub sp, sp, #0x10000; sub sp, sp, #0x410; stp fp, lr, [sp, #16];
  // add fp, sp, #16; and an epilog that begins with sub sp, fp, #16.
  const Bytes codes = {0xe2, 2, 0x42, 0xc0, 0x41, 0xe0, 0, 0x10, 0, 0xd4, 0x01, 0xe4};
  const Rule by_sp = Saved(0x10420, -0x10410);
  const Rule by_fp = Saved(0x10410, -0x10410, kFramePointer);
  EXPECT_EQ(Described(11, {kOnlyEpilog}, codes).EveryRule(),
            (Rules{InLr(0), InLr(16), InLr(0x10010), InLr(0x10420), by_sp, by_fp, by_sp,
                   InLr(0x10420), InLr(0x10010), InLr(16), InLr(0)}));
}

TEST(WindowsUnwind, KnowsEveryWayToSaveARegister) {
  const std::vector<std::pair<Bytes, Rule>> cases = {
      {{0x24}, InLr(32)},                     // stp x19, x20, [sp, #-32]!
      {{0xcc, 0x83}, InLr(32)},               // stp x21, x22, [sp, #-32]!
      {{0xce, 0x83}, Saved(32, -32)},         // stp fp, lr, [sp, #-32]!
      {{0xca, 0x81, 0x24}, Saved(32, -24)},   // stp fp, lr, [sp, #8]
      {{0xd2, 0xc2, 0x24}, OnlyLr(32, -16)},  // str lr, [sp, #16]
      {{0xd5, 0x61}, OnlyLr(16, -16)},        // str lr, [sp, #-16]!
      {{0xd6, 0x42, 0x24}, OnlyLr(32, -8)},   // stp x21, lr, [sp, #16]
      {{0xd8, 0x82, 0xda, 0x03}, InLr(32)},   // stp d10, d11, [sp, #16]; stp d8, d9, [sp, #-32]!
      {{0xdc, 0x41, 0xde, 0x01}, InLr(16)},   // str d9, [sp, #8]; str d8, [sp, #-16]!
  };
  for (auto [codes, rule] : cases) {
    codes.push_back(0xe4);
    EXPECT_EQ(Described(4, {0}, codes).EveryRule()[3], rule) << int{codes[0]};
  }
}

TEST(WindowsUnwind, ThePairAfterTheLastSavedOneIsFpAndLr) {
  // sub sp, sp, #64; stp x25, x26, [sp, #16]; stp x27, x28, [sp, #32]; stp fp, lr, [sp, #48]
  Function function = Described(5, {0}, {0xe6, 0xe6, 0xc9, 0x82, 0x04});
  function.words[0] = 0xd101'03ff;
  EXPECT_EQ(function.EveryRule(), (Rules{InLr(0), InLr(64), InLr(64), InLr(64), Saved(64, -16)}));
  EXPECT_EQ(Described(7, {0}, {0xe6, 0xe6, 0xe6, 0xe6, 0xe6, 0x2c}).EveryRule()[6], Saved(96, -16));
}

TEST(WindowsUnwind, SigningLrTakesAnInstruction) {
  EXPECT_EQ(Described(6, {kOnlyEpilog}, {0x81, 0xfc}).EveryRule(),
            (Rules{InLr(0), InLr(0), Saved(16, -16), Saved(16, -16), InLr(0), InLr(0)}));
}

TEST(WindowsUnwind, AFragmentHasItsFunctionsFrameFromItsStart) {
  const Rule by_fp = Saved(16, -16, kFramePointer);
  EXPECT_EQ(Described(4, {Epilogs(1), Epilog(2, 2)}, {0xe5, 0xe1, 0x81}).EveryRule(),
            (Rules{by_fp, by_fp, Saved(16, -16), InLr(0)}));
}

TEST(WindowsUnwind, ReplacedMethodIncludesTheFrameThatItTookOver) {
  Function function = Described(4, {0}, {0xe1, 0x81, 0x05});
  function.words[0] = 0xa9bf'7bfd;  // stp fp, lr, [sp, #-16]!
  const Rule by_fp = Saved(96, -96, kFramePointer);
  EXPECT_EQ(function.EveryRule(), (Rules{InLr(80), Saved(96, -96), by_fp, by_fp}));
  function.words[0] = 0xd101'43ff;  // sub sp, sp, #80
  EXPECT_EQ(function.EveryRule(), (Rules{InLr(0), InLr(80), Saved(96, -96), by_fp}));
}

constexpr uint32_t Pack(uint32_t instructions, uint32_t floats, uint32_t integers, uint32_t link,
                        uint32_t frame_bytes) {
  return 1 | instructions << 2 | floats << 13 | integers << 16 | link << 21 |
         frame_bytes / 16 << 23;
}

TEST(WindowsUnwind, UnpacksAChainedFrame) {
  // str x19, [sp, #-16]!; sub sp, sp, #0x810; stp fp, lr, [sp]; mov fp, sp
  const Rule by_sp = Saved(0x820, -0x820);
  const Rule by_fp = Saved(0x820, -0x820, kFramePointer);
  EXPECT_EQ(
      Packed(Pack(9, 0, 1, 3, 0x820)).EveryRule(),
      (Rules{InLr(0), InLr(16), InLr(0x820), by_sp, by_fp, by_sp, InLr(0x820), InLr(16), InLr(0)}));
  EXPECT_EQ(Packed(Pack(2, 0, 1, 3, 0x820) + 1).EveryRule(), (Rules{by_fp, by_fp}));
  // pacibsp; stp fp, lr, [sp, #-32]!; mov fp, sp
  EXPECT_EQ(Packed(Pack(7, 0, 0, 2, 32)).EveryRule(),
            (Rules{InLr(0), InLr(0), Saved(32, -32), Saved(32, -32, kFramePointer), Saved(32, -32),
                   InLr(0), InLr(0)}));
}

TEST(WindowsUnwind, UnpacksAFrameWithoutFp) {
  // stp x19, x20, [sp, #-48]!; str lr, [sp, #16]; stp d8, d9, [sp, #24]; sub sp, sp, #16
  const Rule saved = OnlyLr(48, -32);
  EXPECT_EQ(
      Packed(Pack(9, 1, 2, 1, 64)).EveryRule(),
      (Rules{InLr(0), InLr(48), saved, saved, OnlyLr(64, -32), saved, saved, InLr(48), InLr(0)}));
}

TEST(WindowsUnwind, RefusesWhatItDoesNotKnow) {
  const Rules none = {std::nullopt};
  EXPECT_EQ(Described(1, {1 << 18}, {0xe4}).EveryRule(), none);              // Another version.
  EXPECT_EQ(Described(1, {0}, {0xe9}).EveryRule(), none);                    // A machine frame.
  EXPECT_EQ(Described(1, {0}, {0xe3, 0xe3, 0xe3, 0xe3}).EveryRule(), none);  // No end.
  EXPECT_EQ(Packed(Pack(1, 0, 0, 3, 96) | 1 << 20).EveryRule(), none);       // Homed arguments.
}

TEST(WindowsUnwind, AnyBytesGiveNoRuleOrOneThatDoesNotMoveDown) {
  EXPECT_TRUE(rc::check([](Bytes codes, uint32_t head, uint32_t epilog) {
    codes.resize(std::min<size_t>(codes.size(), 6));
    codes.push_back(0xe4);
    for (const Function& function : {Described(8, {head & 0x60'0000, epilog & 0xc0'0007}, codes),
                                     Packed((head & ~0x1fffU) | 8 << 2 | 1)}) {
      for (const auto& rule : function.EveryRule()) RC_ASSERT(!rule || rule->cfa_offset >= 0);
    }
  }));
}

TEST(WindowsUnwind, AFunctionEndsWhereItsDataSay) {
  // A record, packed data, and an entry that is not filled in yet.
  const Words words = {0x1000, 24, 0x1020, Pack(2, 0, 0, 0, 0), 0x1030, 0, 0x0800'0004};
  const FunctionTable table{kBase, kBase, 3};
  for (const auto& [offset, index] :
       std::vector<std::pair<int, std::optional<uint32_t>>>{{0xffc, {}},
                                                            {0x1000, 0},
                                                            {0x100c, 0},
                                                            {0x1010, {}},
                                                            {0x1024, 1},
                                                            {0x1028, {}},
                                                            {0x1030, {}}}) {
    EXPECT_EQ(FindFunctionIndex(MemoryOf(words), table, kBase + offset), index) << offset;
  }
}

}  // namespace
}  // namespace hotwick::unwind
