#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace hotwick::imports::jfr {

// The first byte of a string says what follows.
enum class TextForm : uint8_t {
  kNull = 0,
  kEmpty = 1,
  kPooled = 2,
  kUtf8 = 3,
  kUtf16 = 4,
  kLatin1 = 5,
};

// Reads the values of one record. After a failure it stays at the record's end, and gives zeros.
class Cursor {
 public:
  // `bytes` is the chunk, and the record ends at `end` in it.
  Cursor(std::string_view bytes, size_t offset, size_t end)
      : bytes_(bytes.substr(0, end)), offset_(offset), readable_(bytes.size()) {}
  Cursor(std::string_view bytes, size_t offset) : Cursor(bytes, offset, bytes.size()) {}

  size_t offset() const { return offset_; }
  size_t left() const { return bytes_.size() - offset_; }
  bool failed() const { return failed_; }
  void Fail() {
    failed_ = true;
    offset_ = bytes_.size();
  }

  uint8_t Byte() {
    if (offset_ < bytes_.size()) return static_cast<uint8_t>(bytes_[offset_++]);
    Fail();
    return 0;
  }

  // Seven bits a byte, the lowest first; a ninth byte has eight.
  uint64_t Number() {
    if (readable_ - offset_ < sizeof(uint64_t)) return NumberByBytes();
    uint64_t word = WordAt(offset_);
    if ((word & 0x80) == 0) return Byte();
    const uint64_t ends = ~word & kLowBits << 7;
    const size_t size = std::countr_zero(ends) / 8 + 1;
    if (ends == 0 || size > left()) return NumberByBytes();
    offset_ += size;
    word &= (ends ^ (ends - 1)) & ~(kLowBits << 7);
    // Closes the gaps between neighbours, then between pairs, then between halves.
    word = (word & 0x007f007f007f007f) | (word & 0x7f007f007f007f00) >> 1;
    word = (word & 0x00003fff00003fff) | (word & 0x3fff00003fff0000) >> 2;
    return (word & 0x000000000fffffff) | (word & 0x0fffffff00000000) >> 4;
  }

  // Most of a file is numbers in stacks, so their ends are found eight bytes at a time.
  void SkipNumbers(uint64_t count) {
    while (count != 0 && !failed_) {
      uint64_t ends = left() < sizeof(uint64_t) ? 0 : ~WordAt(offset_) >> 7 & kLowBits;
      const uint64_t found = ends * kLowBits >> 56;
      if (found == 0) {
        Number();
        --count;
      } else if (found <= count) {
        offset_ += sizeof(uint64_t) - std::countl_zero(ends) / 8;
        count -= found;
      } else {
        while (--count != 0) ends &= ends - 1;
        offset_ += std::countr_zero(ends) / 8 + 1;
      }
    }
  }

  // The eight bytes there, which must exist, with the first as the lowest.
  uint64_t WordAt(size_t offset) const {
    static_assert(std::endian::native == std::endian::little);
    uint64_t word = 0;
    std::memcpy(&word, bytes_.data() + offset, sizeof(word));
    return word;
  }

  // Of things that follow, each of a byte or more.
  size_t Count() {
    const uint64_t count = Number();
    if (count <= left()) return count;
    Fail();
    return 0;
  }

  std::string_view Bytes(size_t size) {
    if (size > left()) Fail();
    const std::string_view bytes = bytes_.substr(offset_, size);
    offset_ += bytes.size();
    return bytes;
  }

  void SkipText();
  // As UTF-8, cut to the longest name that a recording has. A pooled one is empty.
  std::string Text();

 private:
  static constexpr uint64_t kLowBits = 0x0101010101010101;

  uint64_t NumberByBytes();

  std::string_view bytes_;
  size_t offset_;
  size_t readable_;  // A word that begins in the record may reach that far.
  bool failed_ = false;
};

}  // namespace hotwick::imports::jfr
