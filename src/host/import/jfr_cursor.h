#pragma once

#include <cstddef>
#include <cstdint>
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
  // `bytes` runs from the chunk's start to the record's end.
  Cursor(std::string_view bytes, size_t offset) : bytes_(bytes), offset_(offset) {}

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
    uint64_t value = 0;
    for (int shift = 0; shift < 56; shift += 7) {
      const uint8_t byte = Byte();
      value |= uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return value;
    }
    return value | uint64_t{Byte()} << 56;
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
  std::string_view bytes_;
  size_t offset_;
  bool failed_ = false;
};

}  // namespace hotwick::imports::jfr
