#pragma once

// The page's long lists of numbers: LEB128, in base64.

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace hotwick::exports::html {

// Takes the page, piece by piece.
using Sink = std::function<void(std::string_view)>;

inline void AppendNumber(uint64_t number, std::string& bytes) {
  for (; number >= 0x80; number >>= 7) bytes += static_cast<char>(number | 0x80);
  bytes += static_cast<char>(number);
}

// Without padding, which browsers do not need.
inline std::string Base64(std::string_view bytes) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text((bytes.size() + 2) / 3 * 4, '\0');
  char* digit = text.data();
  for (size_t at = 0; at < bytes.size(); at += 3) {
    const auto byte = [&](size_t index) -> uint32_t {
      return index < bytes.size() ? static_cast<uint8_t>(bytes[index]) : 0;
    };
    const uint32_t bits = byte(at) << 16 | byte(at + 1) << 8 | byte(at + 2);
    for (const int shift : {18, 12, 6, 0}) *digit++ = kDigits[bits >> shift & 63];
  }
  text.resize((bytes.size() * 4 + 2) / 3);
  return text;
}

// Holds only the end of a list in memory.
class NumberWriter {
 public:
  explicit NumberWriter(const Sink& sink) : sink_(sink) {}

  void Add(uint64_t number) {
    AppendNumber(number, bytes_);
    if (bytes_.size() < kPieceBytes) return;
    sink_(Base64({bytes_.data(), kPieceBytes}));
    bytes_.erase(0, kPieceBytes);
  }

  // Another list may follow.
  void Finish() {
    sink_(Base64(bytes_));
    bytes_.clear();
  }

 private:
  static constexpr size_t kPieceBytes = 3 << 14;  // Whole groups of base64.

  const Sink& sink_;
  std::string bytes_;
};

}  // namespace hotwick::exports::html
