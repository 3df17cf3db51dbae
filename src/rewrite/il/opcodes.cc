#include "rewrite/il/opcodes.h"

#include <string_view>

namespace hotwick::rewrite::il {
namespace {

// Operands, sixteen instructions to a line.
constexpr std::string_view kOneByte =
    "0000000000000011"  // 0x00
    "1111000000000001"  // 0x10
    "4848x004440sssss"  // 0x20
    "sssssssstttttttt"  // 0x30
    "tttttw0000000000"  // 0x40
    "0000000000000000"  // 0x50
    "0000000000000004"  // 0x60
    "4444440xx4044444"  // 0x70
    "4400000000004404"  // 0x80
    "0000000000000000"  // 0x90
    "000444xxxxxxxxxx"  // 0xa0
    "xxx00000000xxxxx"  // 0xb0
    "xx40xx4xxxxxxxxx"  // 0xc0
    "4000000000000ts0"  // 0xd0
    "0";
constexpr std::string_view kTwoBytes =
    "00000044x2222220"  // 0x00
    "x0100440010x400";

constexpr auto kUnaligned = static_cast<Op>(0xfe12);
constexpr auto kVolatile = static_cast<Op>(0xfe13);
constexpr auto kNoCheck = static_cast<Op>(0xfe19);
constexpr auto kReadonly = static_cast<Op>(0xfe1e);
constexpr auto kShortLeave = static_cast<Op>(0xde);
constexpr uint16_t kShortToLong = 13;

}  // namespace

Operand OperandOf(Op op) {
  const auto code = static_cast<uint16_t>(op);
  const std::string_view table = code > UINT8_MAX ? kTwoBytes : kOneByte;
  const size_t index = code & UINT8_MAX;
  return index < table.size() ? static_cast<Operand>(table[index]) : Operand::kInvalid;
}

bool IsPrefix(Op op) {
  return op == kUnaligned || op == kVolatile || op == Op::kTail || op == Op::kConstrained ||
         op == kNoCheck || op == kReadonly;
}

Op LongFormOf(Op op) {
  return op == kShortLeave ? Op::kLeave : static_cast<Op>(static_cast<uint16_t>(op) + kShortToLong);
}

}  // namespace hotwick::rewrite::il
