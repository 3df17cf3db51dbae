#pragma once

// What a session has had to leave out, where it cannot write a note: in a callback, or while the
// program is stopped. The walker and the watchers pass these on.

#include <atomic>
#include <cstdint>
#include <string_view>

namespace hotwick::agent::coreclr {

enum class Shortfall : uint8_t {
  kLateEvents,
  kThreadNames,
  kKeptNames,
  kCatchers,
  kHeapPaths,
  kCodeMap,
  kCount,
};

std::string_view SentenceFor(Shortfall shortfall);

// Any thread may call it.
class Shortfalls {
 public:
  void Add(Shortfall shortfall) { bits_ |= BitOf(shortfall); }
  void Clear() { bits_ = 0; }

  // Calls notes.Note(sentence) for each, every time.
  template <typename Notes>
  void NoteIn(Notes& notes) const {
    for (uint8_t number = 0; number < static_cast<uint8_t>(Shortfall::kCount); ++number) {
      const auto shortfall = static_cast<Shortfall>(number);
      if ((bits_ & BitOf(shortfall)) != 0) notes.Note(SentenceFor(shortfall));
    }
  }

 private:
  static uint32_t BitOf(Shortfall shortfall) { return 1U << static_cast<uint8_t>(shortfall); }

  std::atomic<uint32_t> bits_ = 0;
};
inline constinit Shortfalls g_shortfalls;

}  // namespace hotwick::agent::coreclr
