#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace hotwick::rewrite::il {

using Bytes = std::span<const uint8_t>;
using Token = uint32_t;

enum class Table : uint8_t {
  kTypeRef = 0x01,
  kTypeDef = 0x02,
  kField = 0x04,
  kMethodDef = 0x06,
  kMemberRef = 0x0a,
  kStandAloneSig = 0x11,
  kTypeSpec = 0x1b,
  kMethodSpec = 0x2b,
};

constexpr Table TableOf(Token token) { return static_cast<Table>(token >> 24); }
constexpr uint32_t RowOf(Token token) { return token & 0xff'ffff; }
constexpr Token TokenOf(Table table, uint32_t row) {
  return static_cast<Token>(table) << 24 | RowOf(row);
}

// Reads from the front of any bytes. After a failure there are none left, and numbers are 0.
class Reader {
 public:
  explicit Reader(Bytes bytes) : rest_(bytes) {}

  Bytes Take(size_t size) {
    if (size > rest_.size()) {
      Fail();
      return {};
    }
    const Bytes taken = rest_.first(size);
    rest_ = rest_.subspan(size);
    return taken;
  }

  // Little-endian, of up to four bytes.
  uint32_t Fixed(size_t size) {
    uint32_t value = 0;
    int shift = 0;
    for (const uint8_t byte : Take(size)) {
      value |= uint32_t{byte} << shift;
      shift += 8;
    }
    return value;
  }

  // Compressed, as in a signature.
  uint32_t Number() {
    uint32_t number = Fixed(1);
    if (number < 0x80) return number;
    if (number >= 0xe0) Fail();
    const size_t more = number < 0xc0 ? 1 : 3;
    number &= 0x3f;
    for (const uint8_t byte : Take(more)) number = number << 8 | byte;
    return failed_ ? 0 : number;
  }

  uint8_t Peek() const { return rest_.empty() ? 0 : rest_[0]; }
  void Fail() {
    failed_ = true;
    rest_ = rest_.last(0);
  }

  Bytes rest() const { return rest_; }
  bool failed() const { return failed_; }

 private:
  Bytes rest_;
  bool failed_ = false;
};

}  // namespace hotwick::rewrite::il
