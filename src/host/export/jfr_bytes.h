#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "host/os/text.h"

namespace hotwick::exports::jfr {

// Values as JFR spells them.
class Bytes {
 public:
  std::string_view view() const { return bytes_; }
  size_t size() const { return bytes_.size(); }
  void Clear() { bytes_.clear(); }

  Bytes& Raw(std::string_view bytes) {
    bytes_ += bytes;
    return *this;
  }

  // Seven bits a byte, the lowest first; a ninth byte has eight. A boolean is the number 0 or 1.
  Bytes& Number(uint64_t value) {
    for (int count = 0; count < 8 && value >= 0x80; ++count, value >>= 7) {
      bytes_ += static_cast<char>(value | 0x80);
    }
    bytes_ += static_cast<char>(value);
    return *this;
  }

  Bytes& BigEndian(uint64_t value, int size) {
    while (size-- > 0) bytes_ += static_cast<char>(value >> 8 * size);
    return *this;
  }

  Bytes& Text(std::string_view text) {
    const std::string valid = os::ValidUtf8(text);
    return Number(kUtf8).Number(valid.size()).Raw(valid);
  }
  // 0 is no text.
  Bytes& PooledText(uint64_t key) { return key == 0 ? Number(kNull) : Number(kPooled).Number(key); }

  // After a size that counts its own bytes too.
  Bytes& Record(std::string_view content) {
    size_t prefix = 1;
    while ((content.size() + prefix) >> 7 * prefix != 0) ++prefix;
    return Number(content.size() + prefix).Raw(content);
  }

 private:
  static constexpr uint8_t kNull = 0;
  static constexpr uint8_t kPooled = 2;
  static constexpr uint8_t kUtf8 = 3;

  std::string bytes_;
};

}  // namespace hotwick::exports::jfr
