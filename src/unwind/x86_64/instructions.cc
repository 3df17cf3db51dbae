#include "unwind/instructions.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace hotwick::unwind {
namespace {

constexpr uint8_t kRexB = 0x41;
constexpr uint8_t kRexW = 0x48;
constexpr uint8_t kPop = 0x58;
constexpr uint8_t kPopRbp = 0x5d;
constexpr uint8_t kReturn = 0xc3;
constexpr uint8_t kCall = 0xe8;
constexpr uint8_t kJump = 0xe9;
constexpr uint8_t kIndirect = 0xff;  // Its ModRM byte says what it does.
constexpr int kIndirectCall = 2;
constexpr int kIndirectJump = 4;

constexpr int OperationOf(uint8_t modrm) { return (modrm >> 3) & 7; }

// The length of a ModRM byte with its index byte and displacement.
constexpr size_t OperandBytes(uint8_t modrm, uint8_t index) {
  const int mode = modrm >> 6;
  if (mode == 3) return 1;
  const bool indexed = (modrm & 7) == 4;
  const bool absolute = mode == 0 && ((indexed ? index : modrm) & 7) == 5;
  const size_t displacement = mode == 2 || absolute ? 4 : mode;
  return (indexed ? 2 : 1) + displacement;
}

// A return or a tail call. The compiler marks an indirect tail call with REX.W, which tells it
// from the jump of a switch.
bool LeavesFunction(const uint8_t* code, uintptr_t address, uintptr_t begin, uintptr_t end) {
  constexpr uint8_t kJumpThroughSlot = 0x25;
  if (code[0] == kReturn) return true;
  if (code[0] == kJump) {
    int32_t distance = 0;
    std::memcpy(&distance, code + 1, sizeof(distance));
    const uintptr_t target = address + 1 + sizeof(distance) + distance;
    return target < begin || target >= end;
  }
  if (code[0] == kIndirect) return code[1] == kJumpThroughSlot;
  return (code[0] & 0xf8) == kRexW && code[1] == kIndirect && OperationOf(code[2]) == kIndirectJump;
}

}  // namespace

std::optional<Rule> EpilogRule(const Memory& memory, uintptr_t address, uintptr_t begin,
                               uintptr_t end) {
  constexpr size_t kMaxPopBytes = 24;
  constexpr size_t kMaxExitBytes = 8;
  std::array<uint8_t, kMaxPopBytes + kMaxExitBytes> code{};
  if (address >= end || !memory.Read(address, code.data(), std::min(code.size(), end - address))) {
    return std::nullopt;
  }
  Rule rule = Rule::JustCalled();
  size_t at = 0;
  while (at < kMaxPopBytes) {
    const size_t prefix = code[at] == kRexB ? 1 : 0;
    if ((code[at + prefix] & 0xf8) != kPop) break;
    if (code[at] == kPopRbp) {
      rule.fp = Rule::Fp::kAtCfa;
      rule.fp_offset = -8;
    }
    if (rule.fp == Rule::Fp::kAtCfa) rule.fp_offset -= 8;
    rule.cfa_offset += 8;
    at += prefix + 1;
  }
  if (!LeavesFunction(&code[at], address + at, begin, end)) return std::nullopt;
  return rule;
}

bool FollowsCall(const Memory& memory, uintptr_t address) {
  constexpr size_t kLongest = 7;
  constexpr size_t kDirectBytes = 5;
  std::array<uint8_t, kLongest + 1> code{};
  if (!memory.Read(address - kLongest, code.data(), kLongest)) return false;
  if (code[kLongest - kDirectBytes] == kCall) return true;
  for (size_t at = 0; at + 2 <= kLongest; ++at) {
    if (code[at] == kIndirect && OperationOf(code[at + 1]) == kIndirectCall &&
        at + 1 + OperandBytes(code[at + 1], code[at + 2]) == kLongest) {
      return true;
    }
  }
  return false;
}

}  // namespace hotwick::unwind
