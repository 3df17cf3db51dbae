#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace hotwick::cli::top {

// Below 256 it is a byte of text.
using Key = int;

inline constexpr Key kTab = '\t';
inline constexpr Key kRedraw = '\f';
inline constexpr Key kEnter = '\n';
inline constexpr Key kEscape = 0x1b;
inline constexpr Key kBackspace = 0x7f;
inline constexpr Key kUp = 256;
inline constexpr Key kDown = 257;
inline constexpr Key kRight = 258;
inline constexpr Key kLeft = 259;
inline constexpr Key kHome = 260;
inline constexpr Key kEnd = 261;
inline constexpr Key kPageUp = 262;
inline constexpr Key kPageDown = 263;

// Turns a terminal's bytes into keys. A sequence that it does not know is passed over whole.
class KeyDecoder {
 public:
  std::vector<Key> Add(std::string_view bytes);
  // Whether a sequence has begun. Only time tells that from the Escape key.
  bool unfinished() const { return !sequence_.empty(); }
  std::vector<Key> GiveUp();

 private:
  std::string sequence_;
};

}  // namespace hotwick::cli::top
