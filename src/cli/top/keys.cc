#include "cli/top/keys.h"

#include <array>
#include <utility>

namespace hotwick::cli::top {
namespace {

constexpr size_t kLongestSequence = 32;

// What follows "ESC [" or "ESC O".
constexpr auto kSequences = std::to_array<std::pair<std::string_view, Key>>({{"A", kUp},
                                                                             {"B", kDown},
                                                                             {"C", kRight},
                                                                             {"D", kLeft},
                                                                             {"H", kHome},
                                                                             {"F", kEnd},
                                                                             {"Z", kTab},
                                                                             {"1~", kHome},
                                                                             {"4~", kEnd},
                                                                             {"5~", kPageUp},
                                                                             {"6~", kPageDown},
                                                                             {"7~", kHome},
                                                                             {"8~", kEnd}});

}  // namespace

std::vector<Key> KeyDecoder::Add(std::string_view bytes) {
  std::vector<Key> keys;
  for (const char byte : bytes) {
    if (sequence_.size() == 1 && byte != '[' && byte != 'O') {
      keys.push_back(kEscape);
      sequence_.clear();
    }
    if (sequence_.empty() && byte != kEscape) {
      keys.push_back(byte == '\r'   ? kEnter
                     : byte == '\b' ? kBackspace
                                    : static_cast<uint8_t>(byte));
      continue;
    }
    sequence_ += byte;
    const bool is_last = sequence_.size() > 2 && byte >= '@' && byte <= '~';
    if (!is_last && sequence_.size() < kLongestSequence) continue;
    for (const auto& [tail, key] : kSequences) {
      if (sequence_.substr(2) == tail) keys.push_back(key);
    }
    sequence_.clear();
  }
  return keys;
}

std::vector<Key> KeyDecoder::GiveUp() {
  return std::exchange(sequence_, {}).size() == 1 ? std::vector{kEscape} : std::vector<Key>();
}

}  // namespace hotwick::cli::top
