#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

namespace hotwick::imports::nettrace {

// Thrown on bytes that cannot be what they should. `what` is a clause for the user.
struct Flaw {
  const char* at;
  std::string_view what;
};

// Reads packed little-endian fields in order, and throws a Flaw at their end.
class Cursor {
 public:
  explicit Cursor(std::string_view bytes) : rest_(bytes) {}

  std::string_view rest() const { return rest_; }
  bool empty() const { return rest_.empty(); }

  void Require(bool sound, std::string_view what) const {
    if (!sound) throw Flaw{rest_.data(), what};
  }

  std::string_view Bytes(uint64_t size) {
    Require(size <= rest_.size(), "a record is shorter than its fields");
    const std::string_view bytes = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return bytes;
  }

  template <typename Plain>
  Plain Read() {
    Plain value;
    std::memcpy(&value, Bytes(sizeof(value)).data(), sizeof(value));
    return value;
  }

  // For a field that older runtimes do not write.
  template <typename Plain>
  Plain ReadOr(Plain absent) {
    return rest_.size() < sizeof(Plain) ? absent : Read<Plain>();
  }

  uint64_t Pointer(size_t size) { return size == 4 ? Read<uint32_t>() : Read<uint64_t>(); }

  uint64_t Varint() {
    uint64_t value = 0;
    for (int shift = 0;; shift += 7) {
      Require(shift < 64, "a number is too long");
      const auto byte = Read<uint8_t>();
      value |= uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return value;
    }
  }

  // Bytes that follow their count.
  std::string_view Counted() { return Bytes(Varint()); }
  std::string_view Counted16() { return Bytes(Read<uint16_t>()); }

  // The bytes of a text that ends with a NUL, without that.
  std::string_view Utf16() {
    const std::string_view start = rest_;
    size_t size = 0;
    while (Read<char16_t>() != 0) size += sizeof(char16_t);
    return start.substr(0, size);
  }

 private:
  std::string_view rest_;
};

}  // namespace hotwick::imports::nettrace
