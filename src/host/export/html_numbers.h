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
  std::string text;
  uint32_t bits = 0;
  int count = 0;
  for (const char byte : bytes) {
    bits = bits << 8 | static_cast<uint8_t>(byte);
    for (count += 8; count >= 6; count -= 6) text += kDigits[bits >> (count - 6) & 63];
  }
  if (count > 0) text += kDigits[bits << (6 - count) & 63];
  return text;
}

// Holds only the end of a list in memory.
class NumberWriter {
 public:
  explicit NumberWriter(const Sink& sink) : sink_(sink) {}

  void Add(uint64_t number) {
    AppendNumber(number, bytes_);
    if (bytes_.size() < kPieceBytes) return;
    sink_(Base64(std::string_view(bytes_).substr(0, kPieceBytes)));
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
