#include "unwind/arm64/unwind_codes.h"

#include <algorithm>

namespace hotwick::unwind {
namespace {

constexpr uint32_t kFirstSaved = 19;
constexpr uint32_t kFp = 29;
constexpr uint32_t kLr = 30;
constexpr uint32_t kNoRegister = 0;

// Each is the first byte of its codes. It may hold bits of an operand, up to the next of these.
enum Operation : uint8_t {
  kAllocateSmall = 0x00,
  kPushFirstPair = 0x20,
  kSaveFrame = 0x40,
  kPushFrame = 0x80,
  kAllocateMedium = 0xc0,
  kSavePair = 0xc8,
  kPushPair = 0xcc,
  kSaveOne = 0xd0,
  kPushOne = 0xd4,
  kSaveWithLr = 0xd6,
  kSaveFloatPair = 0xd8,
  kPushFloatPair = 0xda,
  kSaveFloat = 0xdc,
  kPushFloat = 0xde,
  kAllocateLarge = 0xe0,
  kSetFp = 0xe1,
  kAddFp = 0xe2,
  kNop = 0xe3,
  kEnd = 0xe4,
  kEndOfFragment = 0xe5,
  kSaveNextPair = 0xe6,
  kSignLr = 0xfc,
};

size_t SizeOf(uint8_t first) {
  if (first == kAllocateLarge) return 4;
  return (first >= kAllocateMedium && first < kAllocateLarge) || first == kAddFp ? 2 : 1;
}

UnwindCode Allocate(uint32_t bytes) {
  return {.lowers_sp = static_cast<int32_t>(bytes), .only_allocates = true};
}

// Two registers side by side.
UnwindCode Save(uint32_t low, uint32_t high, uint32_t words) {
  const auto place_of = [&](uint32_t wanted) {
    if (low != wanted && high != wanted) return UnwindCode::kNowhere;
    return static_cast<int16_t>(8 * (low == wanted ? words : words + 1));
  };
  return {.saves_fp = place_of(kFp), .saves_lr = place_of(kLr)};
}

UnwindCode Push(uint32_t low, uint32_t high, uint32_t words) {
  UnwindCode code = Save(low, high, 0);
  code.lowers_sp = static_cast<int32_t>(8 * words);
  return code;
}

// `bits` has all of the code's bytes, the first one highest.
std::optional<UnwindCode> Interpret(uint8_t first, uint32_t bits) {
  const uint32_t five = BitField(bits, 0, 5);
  const uint32_t six = BitField(bits, 0, 6);
  const uint32_t number = kFirstSaved + BitField(bits, 6, 4);
  switch (first) {
    case kAllocateSmall ... kPushFirstPair - 1:
      return Allocate(16 * five);
    case kPushFirstPair ... kSaveFrame - 1:
      return Push(kFirstSaved, kFirstSaved + 1, five);
    case kSaveFrame ... kPushFrame - 1:
      return Save(kFp, kLr, six);
    case kPushFrame ... kAllocateMedium - 1:
      return Push(kFp, kLr, six + 1);
    case kAllocateMedium ... kSavePair - 1:
      return Allocate(16 * BitField(bits, 0, 11));
    case kSavePair ... kPushPair - 1:
      return Save(number, number + 1, six);
    case kPushPair ... kSaveOne - 1:
      return Push(number, number + 1, six + 1);
    case kSaveOne ... kPushOne - 1:
      return Save(number, kNoRegister, six);
    case kPushOne ... kSaveWithLr - 1:
      return Push(kFirstSaved + BitField(bits, 5, 4), kNoRegister, five + 1);
    case kSaveWithLr ... kSaveFloatPair - 1:
      return Save(kFirstSaved + 2 * BitField(bits, 6, 3), kLr, six);
    case kPushFloatPair ... kSaveFloat - 1:
      return Push(kNoRegister, kNoRegister, six + 1);
    case kPushFloat:
      return Push(kNoRegister, kNoRegister, five + 1);
    case kAllocateLarge:
      return Allocate(16 * BitField(bits, 0, 24));
    case kSetFp:
      return UnwindCode{.sets_fp = 0};
    case kAddFp:
      return UnwindCode{.sets_fp = static_cast<int16_t>(8 * BitField(bits, 0, 8))};
    case kSaveFloatPair ... kPushFloatPair - 1:
    case kSaveFloat ... kPushFloat - 1:
    case kNop:
    case kSaveNextPair:
    case kSignLr:
      return UnwindCode{};
    default:
      return std::nullopt;
  }
}

// Each code for "the next pair" comes before the one that it continues, so `next` is filled in once
// that is known. In .NET, unlike Windows, the pair after x27 and x28 is fp and lr.
void ContinuePairs(uint8_t first, uint32_t bits, std::span<UnwindCode> next) {
  const bool is_first_pair = first >= kPushFirstPair && first < kSaveFrame;
  if (!is_first_pair && (first < kSavePair || first >= kSaveOne)) return;
  uint32_t number = kFirstSaved + (is_first_pair ? 0 : BitField(bits, 6, 4));
  uint32_t words = is_first_pair || first >= kPushPair ? 0 : BitField(bits, 0, 6);
  for (size_t index = next.size(); index-- > 0;) {
    number += 2;
    words += 2;
    next[index] = Save(number, number + 1, words);
  }
}

}  // namespace

std::optional<UnwindCodes> UnwindCodes::Decode(std::span<const uint8_t> bytes) {
  UnwindCodes codes;
  size_t next_pairs = 0;
  while (!bytes.empty() && codes.count_ < kMaxCodes) {
    const uint8_t first = bytes[0];
    if (first == kEnd) return codes;
    const size_t size = SizeOf(first);
    if (size > bytes.size()) break;
    uint32_t bits = 0;
    for (const uint8_t byte : bytes.first(size)) bits = bits << 8 | byte;
    bytes = bytes.subspan(size);
    ContinuePairs(first, bits, std::span(codes.codes_).first(codes.count_).last(next_pairs));
    next_pairs = first == kSaveNextPair ? next_pairs + 1 : 0;
    if (first == kEndOfFragment) {
      codes.own_count_ = codes.own_count();
    } else if (const auto code = Interpret(first, bits)) {
      codes.Add(*code);
    } else {
      break;
    }
  }
  return std::nullopt;
}

// Such a prolog saves registers in pairs, the first of which makes room for all. Then come the
// locals, with fp and lr at their bottom.
std::optional<UnwindCodes> UnwindCodes::Unpack(uint32_t word) {
  enum Link : uint8_t { kInRegister, kSavedAlone, kSignedAndChained, kChained };
  constexpr uint32_t kFragment = 2;
  constexpr uint32_t kLargestPush = 512;
  constexpr uint32_t kLargestStep = 4080;
  const uint32_t link = BitField(word, 21, 2);
  const uint32_t integers = BitField(word, 16, 4) + (link == kSavedAlone ? 1 : 0);
  const uint32_t floats = BitField(word, 13, 3) == 0 ? 0 : BitField(word, 13, 3) + 1;
  const uint32_t saved_bytes = (integers + floats + 1) / 2 * 16;
  const uint32_t frame_bytes = 16 * BitField(word, 23, 9);
  // Compilers disagree on the instructions for homed arguments, and for x19 and lr alone.
  const bool unclear = BitField(word, 20, 1) != 0 || (link == kSavedAlone && integers == 2);
  if (unclear || saved_bytes > frame_bytes || BitField(word, 0, 2) > kFragment) return std::nullopt;

  UnwindCodes codes;
  if (link == kSignedAndChained) codes.Add({});
  const size_t first_save = codes.count_;
  for (uint32_t done = 0; done < integers; done += 2) codes.Add({});
  if (link == kSavedAlone) codes.codes_[codes.count_ - 1] = Save(kLr, kNoRegister, integers - 1);
  for (uint32_t done = 0; done < floats; done += 2) codes.Add({});
  if (saved_bytes != 0) codes.codes_[first_save].lowers_sp = static_cast<int32_t>(saved_bytes);

  const uint32_t locals = frame_bytes - saved_bytes;
  const bool chained = link >= kSignedAndChained;
  if (chained && locals <= kLargestPush) {
    codes.Add(Push(kFp, kLr, locals / 8));
  } else {
    if (locals != 0) codes.Add(Allocate(std::min(locals, kLargestStep)));
    if (locals > kLargestStep) codes.Add(Allocate(locals - kLargestStep));
    if (chained) codes.Add(Save(kFp, kLr, 0));
  }
  if (chained) codes.Add({.sets_fp = 0});
  std::ranges::reverse(std::span(codes.codes_).first(codes.count_));
  if (BitField(word, 0, 2) == kFragment) codes.own_count_ = 0;
  return codes;
}

}  // namespace hotwick::unwind
