#include "unwind/windows_unwind.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cstring>
#include <vector>

#include "unwind/instructions.h"

namespace hotwick::unwind {
namespace {

using Bytes = std::vector<uint8_t>;

constexpr uintptr_t kBase = 0x10000;

MemoryCopy MemoryOf(const Bytes& bytes) { return {kBase, std::as_bytes(std::span(bytes))}; }

// `code` lies at the base, and `info` behind it.
std::optional<Rule> RuleAt(Bytes code, const Bytes& info, ProgramCounter pc) {
  const auto size = static_cast<uint32_t>(code.size());
  code.insert(code.end(), info.begin(), info.end());
  return WindowsRuleAt(MemoryOf(code), kBase, {0, size, size}, pc);
}

std::optional<Rule> RuleAt(const Bytes& code, const Bytes& info, size_t offset) {
  return RuleAt(code, info, ProgramCounter::Interrupted(kBase + offset));
}

Rule WithFp(int32_t cfa_offset, Register base = kStackPointer) {
  return {.base = base, .fp = Rule::Fp::kAtCfa, .cfa_offset = cfa_offset, .fp_offset = -16};
}

// Assembles a function, and notes the true rule at each of its instructions.
struct Assembler {
  Bytes code;
  Bytes slots;
  std::vector<std::pair<size_t, Rule>> truth;
  int32_t depth = 8;
  std::optional<int32_t> fp_offset;

  void Emit(const Bytes& instruction) {
    truth.emplace_back(code.size(), Rule{.fp = fp_offset ? Rule::Fp::kAtCfa : Rule::Fp::kKept,
                                         .cfa_offset = depth,
                                         .fp_offset = fp_offset.value_or(0)});
    code.insert(code.end(), instruction.begin(), instruction.end());
  }
  void EmitOn(uint8_t opcode, int number) {
    const auto last = static_cast<uint8_t>(opcode + number % 8);
    Emit(number < 8 ? Bytes{last} : Bytes{0x41, last});
  }
  void Describe(int operation, Bytes operands = {}) {
    operands.insert(operands.begin(),
                    {static_cast<uint8_t>(code.size()), static_cast<uint8_t>(operation)});
    slots.insert(slots.begin(), operands.begin(), operands.end());
  }
  void Push(int number) {
    EmitOn(0x50, number);
    depth += 8;
    if (number == 5) fp_offset = -depth;
    Describe(number << 4);
  }
  void Pop(int number) {
    EmitOn(0x58, number);
    depth -= 8;
    if (number == 5) fp_offset.reset();
  }
  void Allocate(int words) {
    const auto byte = [](int value, int index) { return static_cast<uint8_t>(value >> 8 * index); };
    const int size = 8 * words;
    Emit({0x48, 0x81, 0xec, byte(size, 0), byte(size, 1), byte(size, 2), 0});
    depth += size;
    if (words <= 16) return Describe(2 | (words - 1) << 4);
    if (words <= 0xffff) return Describe(0x01, {byte(words, 0), byte(words, 1)});
    Describe(0x11, {byte(size, 0), byte(size, 1), byte(size, 2), 0});
  }
  Bytes Info() const {
    Bytes info = slots;
    info.insert(info.begin(), {1, 0, static_cast<uint8_t>(slots.size() / 2), 0});
    return info;
  }
};

TEST(WindowsUnwind, IsExactAtEveryInstructionOfAnyFrame) {
  EXPECT_TRUE(rc::check([] {
    const auto saved = *rc::gen::resize(
        4, rc::gen::unique<std::vector<int>>(rc::gen::element(3, 5, 12, 13, 14, 15)));
    const int words = *rc::gen::element(1, 16, 17, 0xffff, 0x10000) + *rc::gen::inRange(0, 3);
    const Bytes exit = *rc::gen::element(Bytes{0xc3}, Bytes{0xe9, 0, 1, 0, 0},
                                         Bytes{0xff, 0x25, 0, 0, 0, 0}, Bytes{0x49, 0xff, 0xe3});
    Assembler function;
    for (const int number : saved) function.Push(number);
    function.Allocate(words);
    function.Emit({0xe9, 0, 0, 0, 0});  // A jump inside the function.
    function.Emit({0xff, 0xe0});        // The jump of a switch.
    function.Emit({0x48, 0x81, 0xc4, 0, 0, 0, 0});
    function.depth -= 8 * words;
    for (size_t i = saved.size(); i-- > 0;) function.Pop(saved[i]);
    function.Emit(exit);
    for (const auto& [offset, rule] : function.truth) {
      RC_ASSERT(RuleAt(function.code, function.Info(), offset) == rule);
    }
  }));
}

TEST(WindowsUnwind, UsesTheFramePointerOnceItIsSet) {
  // push rbp; sub rsp, 32; lea rbp, [rsp + 16]; nop
  const Bytes code = {0x55, 0x48, 0x83, 0xec, 0x20, 0x48, 0x8d, 0x6c, 0x24, 0x10, 0x90};
  const Bytes near = {1, 10, 3, 0x15, 10, 0x03, 5, 0x32, 1, 0x50};
  const Bytes far = {1, 10, 5, 0xf5, 10, 0x0b, 1, 0, 0, 0, 5, 0x32, 1, 0x50};
  for (const Bytes& info : {near, far}) {
    EXPECT_EQ(RuleAt(code, info, 5), WithFp(48));
    EXPECT_EQ(RuleAt(code, info, 10), WithFp(32, kFramePointer));
  }
}

TEST(WindowsUnwind, ReplacedMethodIncludesTheFrameThatItTookOver) {
  EXPECT_EQ(RuleAt({0x90}, {1, 0, 2, 0, 0, 0x72, 0, 0x50}, 0), WithFp(80));
}

TEST(WindowsUnwind, ColdCodeFollowsItsChain) {
  const Bytes chained = {0x21, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 17, 0, 0, 0, 1, 1, 1, 0, 1, 0x50};
  EXPECT_EQ(RuleAt({0x90}, chained, 0), WithFp(16));
  const Bytes endless = {0x21, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0};
  EXPECT_EQ(RuleAt({0x90}, endless, 0), std::nullopt);
}

TEST(WindowsUnwind, ReturnAddressIsNeverInAnEpilog) {
  // A call that never returns ends the function, and the next one may be a lone `ret`.
  const Bytes code = {0x55, 0xff, 0xd0, 0xc3};
  EXPECT_EQ(RuleAt(code, {1, 1, 1, 0, 1, 0x50}, ProgramCounter::AfterCall(kBase + 3)), WithFp(16));
}

TEST(WindowsUnwind, RefusesWhatItDoesNotKnow) {
  EXPECT_EQ(RuleAt({0x90}, {3, 0, 0, 0}, 0), std::nullopt);
  EXPECT_EQ(RuleAt({0x90}, {1, 0, 1, 0, 0, 0x0a}, 0), std::nullopt);
  EXPECT_EQ(RuleAt({0x90}, {1, 0, 1, 0, 0, 0x01}, 0), std::nullopt);
}

TEST(WindowsUnwind, AnyBytesGiveNoRuleOrOneThatMovesUp) {
  EXPECT_TRUE(rc::check([](Bytes code, Bytes info) {
    code.push_back(0x90);
    info.insert(info.begin(), {1, 0, *rc::gen::inRange<uint8_t>(0, 6)});
    const auto rule = RuleAt(code, info, *rc::gen::inRange<size_t>(0, code.size()));
    RC_ASSERT(rule.value_or(Rule::JustCalled()).cfa_offset > 0);
  }));
}

TEST(WindowsUnwind, FindsFunctionsThroughThePeHeader) {
  Bytes image(0x200);
  const auto put = [&](size_t offset, std::vector<uint32_t> values) {
    std::memcpy(&image[offset], values.data(), 4 * values.size());
  };
  put(0, {0x5a4d});
  put(0x3c, {0x40, 0x4550});
  put(0x58, {0x20b});
  put(0x58 + 56, {0x3000});
  put(0x58 + 136, {0x100, 36});
  put(0x100, {0x1000, 0x1010, 1, 0x1010, 0x1020, 2, 0x1030, 0x1040, 3});
  const MemoryCopy memory = MemoryOf(image);
  const PeImage found = ReadPeImage(memory, kBase).value_or(PeImage{});
  EXPECT_EQ(found.size, 0x3000);
  for (const auto& [offset, info] : std::vector<std::pair<int, uint32_t>>{
           {0xfff, 0}, {0x1000, 1}, {0x1010, 2}, {0x1020, 0}, {0x103f, 3}, {0x1040, 0}}) {
    const auto function = FindRuntimeFunction(memory, found.functions, kBase + offset);
    EXPECT_EQ(function.value_or(RuntimeFunction{}).unwind_info, info) << offset;
  }
  put(0x58, {0x107});
  EXPECT_FALSE(ReadPeImage(memory, kBase));
}

TEST(Instructions, RecognisesEveryFormOfCall) {
  const auto follows_call = [](Bytes code) {
    code.insert(code.begin(), 8, 0x90);
    return FollowsCall(MemoryOf(code), kBase + code.size());
  };
  for (const Bytes& call : std::vector<Bytes>{{0xe8, 1, 2, 3, 4},
                                              {0xff, 0xd0},
                                              {0x41, 0xff, 0x13},
                                              {0xff, 0x50, 8},
                                              {0xff, 0x54, 0x24, 8},
                                              {0xff, 0x15, 1, 2, 3, 4},
                                              {0xff, 0x94, 0x24, 1, 2, 3, 4}}) {
    EXPECT_TRUE(follows_call(call));
  }
  for (const Bytes& other :
       std::vector<Bytes>{{0xc3}, {0xff, 0xe0}, {0xe9, 1, 2, 3, 4}, {0xff, 0x50}}) {
    EXPECT_FALSE(follows_call(other));
  }
}

}  // namespace
}  // namespace hotwick::unwind
