#pragma once

// The codes of Windows' ARM64 unwind data. Each stands for one instruction of a prolog, or for the
// one of an epilog that undoes it.

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace hotwick::unwind {

// What a prolog's instruction does to sp, fp and lr. Places count from sp, once it is lowered.
struct UnwindCode {
  static constexpr int16_t kNowhere = -1;

  int32_t lowers_sp = 0;
  int16_t saves_fp = kNowhere;
  int16_t saves_lr = kNowhere;
  int16_t sets_fp = kNowhere;
  bool only_allocates = false;
};

// The codes in the order of undoing: a prolog's last instruction comes first, an epilog's first.
class UnwindCodes {
 public:
  // Up to the code that ends them. None if there is an unknown one, or no end.
  static std::optional<UnwindCodes> Decode(std::span<const uint8_t> bytes);
  // The prolog that a function's packed word stands for.
  static std::optional<UnwindCodes> Unpack(uint32_t word);

  std::span<const UnwindCode> all() const { return std::span(codes_).first(count_); }
  // Those that have an instruction here. The others are of the function that this is a fragment of.
  size_t own_count() const { return own_count_.value_or(count_); }

 private:
  static constexpr size_t kMaxCodes = 128;

  void Add(UnwindCode code) { codes_[count_++] = code; }

  std::array<UnwindCode, kMaxCodes> codes_;
  size_t count_ = 0;
  std::optional<size_t> own_count_;
};

// `width` bits of `word`, from bit `lowest` on.
constexpr uint32_t BitField(uint32_t word, int lowest, int width) {
  return (word >> lowest) & ((1U << width) - 1);
}

}  // namespace hotwick::unwind
