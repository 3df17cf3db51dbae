#pragma once

// Big-endian reading and writing. Both remember a failure, so that callers check once, at the end.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "base/array.h"

namespace hotwick::bytecode {

using Bytes = std::span<const uint8_t>;

// Gives zeros after the end.
class Reader {
 public:
  explicit Reader(Bytes bytes) : rest_(bytes) {}

  Bytes Take(size_t size) {
    if (size > rest_.size()) {
      ok_ = false;
      rest_ = {};
      return {};
    }
    const Bytes taken = rest_.first(size);
    rest_ = rest_.subspan(size);
    return taken;
  }
  uint8_t U1() { return static_cast<uint8_t>(Number(1)); }
  uint16_t U2() { return static_cast<uint16_t>(Number(2)); }
  uint32_t U4() { return Number(4); }

  bool ok() const { return ok_; }
  Bytes rest() const { return rest_; }
  // What has been taken since rest() was `earlier`.
  Bytes Since(Bytes earlier) const { return earlier.first(earlier.size() - rest_.size()); }

 private:
  uint32_t Number(size_t size) {
    uint32_t number = 0;
    for (const uint8_t byte : Take(size)) number = number << 8 | byte;
    return number;
  }

  Bytes rest_;
  bool ok_ = true;
};

// Numbers are cut to the width that is written.
class Writer {
 public:
  static constexpr size_t kMaxSize = size_t{64} << 20;

  void Append(Bytes bytes) { ok_ = bytes_.Append(bytes) && ok_; }
  void Append(std::string_view text) {
    Append({reinterpret_cast<const uint8_t*>(text.data()), text.size()});
  }
  void U1(size_t number) { ok_ = bytes_.Push(static_cast<uint8_t>(number)) && ok_; }
  void U2(size_t number) {
    U1(number >> 8);
    U1(number);
  }
  void U4(size_t number) {
    U2(number >> 16);
    U2(number);
  }
  void SetU2(size_t at, size_t number) {
    if (at + 2 > size()) return;
    bytes_[at] = static_cast<uint8_t>(number >> 8);
    bytes_[at + 1] = static_cast<uint8_t>(number);
  }
  void SetU4(size_t at, size_t number) {
    SetU2(at, number >> 16);
    SetU2(at + 2, number);
  }

  void Truncate(size_t size) { bytes_.Truncate(size); }
  void Clear() {
    bytes_.Clear();
    ok_ = true;
  }

  bool ok() const { return ok_; }
  size_t size() const { return bytes_.size(); }
  Bytes view() const { return bytes_.view(); }

 private:
  base::Array<uint8_t> bytes_{kMaxSize};
  bool ok_ = true;
};

inline std::string_view AsText(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace hotwick::bytecode
