#pragma once

// The page's long lists of numbers: LEB128, in base64.

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "host/os/digits.h"

namespace hotwick::exports::html {

// Takes the page, piece by piece.
using Sink = std::function<void(std::string_view)>;

inline void AppendNumber(uint64_t number, std::string& bytes) {
  for (; number >= 0x80; number >>= 7) bytes += static_cast<char>(number | 0x80);
  bytes += static_cast<char>(number);
}

// Holds only the end of a list in memory.
class NumberWriter {
 public:
  explicit NumberWriter(const Sink& sink) : sink_(sink) {}

  void Add(uint64_t number) {
    AppendNumber(number, bytes_);
    if (bytes_.size() < kPieceBytes) return;
    sink_(os::Base64({bytes_.data(), kPieceBytes}));
    bytes_.erase(0, kPieceBytes);
  }

  // Another list may follow.
  void Finish() {
    sink_(os::Base64(bytes_));
    bytes_.clear();
  }

 private:
  static constexpr size_t kPieceBytes = 3 << 14;  // Whole groups of base64.

  const Sink& sink_;
  std::string bytes_;
};

}  // namespace hotwick::exports::html
