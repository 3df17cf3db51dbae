#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "host/import/jfr_cursor.h"

namespace hotwick::imports::jfr {

// Knows a chunk's frames again by their bytes, which spares decoding nearly all of them.
class FrameCache {
 public:
  static constexpr size_t kMaxBytes = 12;
  static constexpr size_t kReadAhead = 16;
  static constexpr uint32_t kNone = UINT32_MAX;

  // A frame's bytes. Its numbers end by themselves, so padding makes no two alike.
  struct Spelling {
    uint64_t low = 0;
    uint32_t high = 0;
    uint32_t hash = 0;
  };

  // Of `size` bytes at `start`, where kReadAhead must be left. It readies the place for Find.
  Spelling Spell(const Cursor& cursor, size_t start, size_t size) const {
    const uint64_t low = Lowest(cursor.WordAt(start), size);
    const auto high = static_cast<uint32_t>(
        Lowest(cursor.WordAt(start + sizeof(low)), size > sizeof(low) ? size - sizeof(low) : 0));
    const uint32_t hash = Hash(low, high);
    __builtin_prefetch(&slots_[hash & (slots_.size() - 1)]);
    return {low, high, hash};
  }

  // `read` gives the frame if it is new.
  template <typename Read>
  uint32_t Find(const Spelling& spelling, const Read& read) {
    Slot& slot = Probe(spelling);
    if (slot.frame != kNone) return slot.frame;
    const uint32_t frame = read();
    slot = {spelling.low, spelling.high, frame};
    if (++size_ * 3 > slots_.size()) Grow();
    return frame;
  }

 private:
  struct Slot {
    uint64_t low = 0;
    uint32_t high = 0;
    uint32_t frame = kNone;
  };

  static uint64_t Lowest(uint64_t word, size_t bytes) {
    return word & (bytes >= sizeof(word) ? UINT64_MAX : (uint64_t{1} << 8 * bytes) - 1);
  }

  static uint32_t Hash(uint64_t low, uint32_t high) {
    constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
    const uint64_t hash = low * kGoldenRatio + high;
    return static_cast<uint32_t>((hash ^ hash >> 32) * kGoldenRatio >> 32);
  }

  Slot& Probe(const Spelling& spelling) {
    for (size_t place = spelling.hash;; ++place) {
      Slot& slot = slots_[place & (slots_.size() - 1)];
      if ((slot.low == spelling.low && slot.high == spelling.high) || slot.frame == kNone)
        return slot;
    }
  }

  void Grow() {
    for (const Slot& old : std::exchange(slots_, std::vector<Slot>(slots_.size() * 2))) {
      if (old.frame != kNone) Probe({old.low, old.high, Hash(old.low, old.high)}) = old;
    }
  }

  std::vector<Slot> slots_ = std::vector<Slot>(64);  // A power of two, and never full.
  size_t size_ = 0;
};

}  // namespace hotwick::imports::jfr
