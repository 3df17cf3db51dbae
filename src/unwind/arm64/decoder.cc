#include "unwind/arm64/decoder.h"

#include <bit>

namespace hotwick::unwind::arm64 {
namespace {

using Kind = Instruction::Kind;

class Word {
 public:
  explicit Word(uint32_t bits) : bits_(bits) {}

  bool Is(uint32_t mask, uint32_t value) const { return (bits_ & mask) == value; }
  bool Bit(int at) const { return Field(at, 1) != 0; }
  uint32_t Field(int at, int size) const { return bits_ >> at & ((1U << size) - 1); }
  int64_t Signed(int at, int size) const {
    return static_cast<int32_t>(bits_ << (32 - at - size)) >> (32 - size);
  }
  uint8_t RegisterOrSp(int at) const { return static_cast<uint8_t>(Field(at, 5)); }
  uint8_t RegisterOrZero(int at) const {
    return RegisterOrSp(at) == kSp ? kNoRegister : RegisterOrSp(at);
  }

 private:
  uint32_t bits_;
};

// A run of ones, rotated within an element that repeats.
int64_t LogicalImmediate(Word word) {
  const uint32_t pattern = word.Field(22, 1) << 6 | (~word.Field(10, 6) & 0x3f);
  const uint32_t size = std::bit_floor(pattern | 1);
  uint64_t value = (uint64_t{2} << (word.Field(10, 6) & (size - 1))) - 1;
  for (uint32_t filled = size; filled < 64; filled *= 2) value |= value << filled;
  return static_cast<int64_t>(std::rotr(value, static_cast<int>(word.Field(16, 6))));
}

Instruction DecodeMoveWide(Word word) {
  const auto shift = static_cast<uint8_t>(16 * word.Field(21, 2));
  Instruction result{Kind::kConstant, word.RegisterOrZero(0)};
  if (word.Field(29, 2) == 3) {
    if (!word.Bit(31)) return {.target = result.target};
    return {Kind::kInsert, result.target, kNoRegister, kNoRegister, shift, 0, word.Field(5, 16)};
  }
  uint64_t value = uint64_t{word.Field(5, 16)} << shift;
  if (!word.Bit(30)) value = ~value;
  result.immediate = static_cast<int64_t>(word.Bit(31) ? value : value & UINT32_MAX);
  return result;
}

Instruction DecodeWithImmediate(Word word) {
  if (word.Is(0x9f000000, 0x90000000)) {  // adrp
    return {.kind = Kind::kPage,
            .target = word.RegisterOrZero(0),
            .immediate = (word.Signed(5, 19) * 4 + word.Field(29, 2)) * 4096};
  }
  if (word.Is(0xbf800000, 0x91000000)) {  // add, sub
    const int64_t amount = int64_t{word.Field(10, 12)} << (word.Bit(22) ? 12 : 0);
    return {.kind = Kind::kAdd,
            .target = word.RegisterOrSp(0),
            .base = word.RegisterOrSp(5),
            .immediate = word.Bit(30) ? -amount : amount};
  }
  if (word.Is(0xff800000, 0x92000000)) {  // and
    return {.kind = Kind::kAnd,
            .target = word.RegisterOrSp(0),
            .base = word.RegisterOrZero(5),
            .immediate = LogicalImmediate(word)};
  }
  if (word.Is(0xff8003e0, 0xb20003e0)) {  // orr with zero
    return {.kind = Kind::kConstant,
            .target = word.RegisterOrSp(0),
            .immediate = LogicalImmediate(word)};
  }
  if (word.Is(0x1f800000, 0x12800000)) return DecodeMoveWide(word);
  return {.target = word.RegisterOrZero(0)};
}

Instruction DecodeWithRegisters(Word word) {
  if (word.Is(0xffe0ffe0, 0xaa0003e0)) {  // mov
    return {.kind = Kind::kAdd, .target = word.RegisterOrZero(0), .base = word.RegisterOrZero(16)};
  }
  const Kind sum = word.Bit(30) ? Kind::kSubtractRegister : Kind::kAddRegister;
  if (word.Is(0xbfe00000, 0x8b200000)) {  // add and sub that can name sp
    if (!word.Is(0x7c00, 0x6000)) return {.target = word.RegisterOrSp(0)};
    return {sum, word.RegisterOrSp(0), word.RegisterOrZero(16), word.RegisterOrSp(5)};
  }
  // ccmp and ccmn have flags where the others have their target.
  return {.target = word.Is(0x1fe00000, 0x1a400000) ? kNoRegister : word.RegisterOrZero(0)};
}

// Where `index` says how a load or store uses its offset: 1 afterwards, 3 before and for good.
Instruction Transfer(Word word, int64_t offset, uint32_t index) {
  return {.kind = Kind::kStore,
          .base = word.RegisterOrSp(5),
          .advance = static_cast<int32_t>(index % 2 != 0 ? offset : 0),
          .immediate = index == 1 ? 0 : offset};
}

// Parts of registers are never addresses. Such a load only overwrites its registers.
Instruction WithRegisters(Instruction transfer, bool loads, bool whole, uint8_t target,
                          uint8_t second) {
  if (!loads && !whole) return transfer;
  if (!whole) return {.target = target, .second = second};
  transfer.kind = loads ? Kind::kLoad : Kind::kStore;
  transfer.target = target;
  transfer.second = second;
  return transfer;
}

Instruction DecodePair(Word word) {
  const bool vector = word.Bit(26);
  const int64_t unit = vector ? 4 << word.Field(30, 2) : 4 << word.Field(31, 1);
  const Instruction transfer = Transfer(word, word.Signed(15, 7) * unit, word.Field(23, 2));
  if (vector) return transfer;
  return WithRegisters(transfer, word.Bit(22), unit == 8, word.RegisterOrZero(0),
                       word.RegisterOrZero(10));
}

Instruction DecodeSingle(Word word) {
  const bool vector = word.Bit(26);
  const uint32_t size = word.Field(30, 2);
  const uint32_t operation = word.Field(22, 2);
  const bool prefetches = size == 3 && operation == 2;
  if (word.Is(0x01200000, 0x00200000)) {  // Indexed by a register, or atomic.
    const bool stores = operation == 0 && word.Field(10, 2) == 2;
    return {.target = vector || stores ? kNoRegister : word.RegisterOrZero(0)};
  }
  const Instruction transfer = word.Bit(24) ? Transfer(word, word.Field(10, 12) << size, 0)
                                            : Transfer(word, word.Signed(12, 9), word.Field(10, 2));
  if (vector || prefetches) return transfer;
  return WithRegisters(transfer, operation != 0, size == 3, word.RegisterOrZero(0), kNoRegister);
}

// ld1, st1 and their like, which then move their base.
Instruction DecodeVectors(Word word) {
  if (word.RegisterOrZero(16) != kNoRegister) {
    return {Kind::kAddRegister, word.RegisterOrSp(5), word.RegisterOrZero(16),
            word.RegisterOrSp(5)};
  }
  constexpr uint64_t kCountByOpcode = 0x0000'0202'1303'0404;
  const int64_t count = static_cast<int64_t>(kCountByOpcode >> 4 * word.Field(12, 4) & 0xf);
  return Transfer(word, count * (word.Bit(30) ? 16 : 8), 1);
}

Instruction DecodeMemory(Word word) {
  if (word.Is(0x38000000, 0x28000000)) return DecodePair(word);
  if (word.Is(0x38000000, 0x38000000)) return DecodeSingle(word);
  if (word.Is(0xbfa00000, 0x0c800000)) return DecodeVectors(word);
  // Literals, and exclusive and ordered accesses.
  const bool loads = word.Bit(28) || word.Bit(22);
  return {.target = loads && !word.Bit(26) ? word.RegisterOrZero(0) : kNoRegister};
}

std::optional<Instruction> DecodeFlow(Word word) {
  const auto relative = [&](Kind kind, int at, int size) {
    return Instruction{.kind = kind, .immediate = word.Signed(at, size) * 4};
  };
  if (word.Is(0x7c000000, 0x14000000)) {
    return relative(word.Bit(31) ? Kind::kCall : Kind::kJump, 0, 26);
  }
  if (word.Is(0x7e000000, 0x34000000) || word.Is(0xff000000, 0x54000000)) {
    return relative(Kind::kBranch, 5, 19);
  }
  if (word.Is(0x7e000000, 0x36000000)) return relative(Kind::kBranch, 5, 14);
  if (word.Is(0xfe9f0000, 0xd61f0000)) {  // br, blr and ret, authenticated or not.
    const uint32_t operation = word.Field(21, 2);
    if (operation == 2) {
      return Instruction{.kind = Kind::kReturn, .base = word.Bit(11) ? kLr : word.RegisterOrSp(5)};
    }
    return Instruction{.kind = operation == 0 ? Kind::kIndirectJump : Kind::kCall,
                       .base = word.RegisterOrSp(5)};
  }
  const bool is_system = word.Is(0xffc00000, 0xd5000000);
  if (is_system) return Instruction{.target = word.Bit(21) ? word.RegisterOrZero(0) : kNoRegister};
  if (word.Is(0xffe0001f, 0xd4000001)) return Instruction{.target = 0};  // svc
  return std::nullopt;
}

}  // namespace

std::optional<Instruction> Decode(uint32_t bits) {
  const Word word(bits);
  if (word.Is(0x1c000000, 0x10000000)) return DecodeWithImmediate(word);
  if (word.Is(0x1c000000, 0x14000000)) return DecodeFlow(word);
  if (word.Is(0x0a000000, 0x08000000)) return DecodeMemory(word);
  if (word.Is(0x0e000000, 0x0a000000)) return DecodeWithRegisters(word);
  if (word.Is(0x1c000000, 0)) return std::nullopt;  // udf, and what is not allocated.
  // SVE's addvl and addpl can move sp. No other vector instruction yields an address.
  return Instruction{.target =
                         word.Is(0xffa0f800, 0x04205000) ? word.RegisterOrSp(0) : kNoRegister};
}

}  // namespace hotwick::unwind::arm64
