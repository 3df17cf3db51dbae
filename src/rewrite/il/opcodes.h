#pragma once

// The instructions of ECMA-335, partition III, as far as the rewriter tells them apart.

#include <cstdint>

namespace hotwick::rewrite::il {

// One that takes two bytes has its first, 0xfe, on top.
enum class Op : uint16_t {
  kNop = 0x00,
  kLdnull = 0x14,
  kLdcI4 = 0x20,
  kLdcI8 = 0x21,
  kLdcR8 = 0x23,
  kDup = 0x25,
  kPop = 0x26,
  kJmp = 0x27,
  kCall = 0x28,
  kCalli = 0x29,
  kRet = 0x2a,
  kBr = 0x38,
  kBrfalse = 0x39,
  kBrtrue = 0x3a,
  kBeq = 0x3b,
  kBneUn = 0x40,
  kSwitch = 0x45,
  kSub = 0x59,
  kOr = 0x60,
  kConvR4 = 0x6b,
  kConvU4 = 0x6d,
  kConvU8 = 0x6e,
  kCallvirt = 0x6f,
  kLdstr = 0x72,
  kNewobj = 0x73,
  kThrow = 0x7a,
  kLdfld = 0x7b,
  kLdflda = 0x7c,
  kStfld = 0x7d,
  kLdsfld = 0x7e,
  kLdsflda = 0x7f,
  kStsfld = 0x80,
  kBox = 0x8c,
  kLdtoken = 0xd0,
  kConvI = 0xd3,
  kEndfinally = 0xdc,
  kLeave = 0xdd,
  kConvU = 0xe0,
  kCeq = 0xfe01,
  kLdarg = 0xfe09,
  kLdloc = 0xfe0c,
  kLdloca = 0xfe0d,
  kStloc = 0xfe0e,
  kEndfilter = 0xfe11,
  kTail = 0xfe14,
  kInitobj = 0xfe15,
  kConstrained = 0xfe16,
  kRethrow = 0xfe1a,
};

inline constexpr uint8_t kTwoByteLead = 0xfe;

enum class Operand : char {
  kInvalid = 'x',  // There is no such instruction.
  kNone = '0',
  kByte = '1',
  kShort = '2',
  kWord = '4',
  kLong = '8',
  kShortTarget = 's',
  kTarget = 't',
  kTargets = 'w',
};

Operand OperandOf(Op op);
bool IsPrefix(Op op);
// Of a branch with a short target.
Op LongFormOf(Op op);

}  // namespace hotwick::rewrite::il
