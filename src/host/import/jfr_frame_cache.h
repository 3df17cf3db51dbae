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
  static constexpr size_t kMaxBytes = 2 * sizeof(uint64_t);
  static constexpr uint32_t kNone = UINT32_MAX;

  // The place for the frame that `cursor` has just passed, from `start`. kMaxBytes must follow
  // that, and the frame be no longer. Its numbers end by themselves, so padding makes no two alike.
  uint32_t& Find(const Cursor& cursor, size_t start) {
    const size_t bits = 8 * (cursor.offset() - start);
    const uint64_t low = Lowest(cursor.WordAt(start), bits);
    const uint64_t high = bits > 64 ? Lowest(cursor.WordAt(start + sizeof(low)), bits - 64) : 0;
    Slot* slot = &Probe(low, high);
    if (slot->frame != kNone) return slot->frame;
    if (++size_ * 2 > slots_.size()) {
      for (const Slot& old : std::exchange(slots_, std::vector<Slot>(slots_.size() * 2))) {
        if (old.frame != kNone) Probe(old.low, old.high) = old;
      }
      slot = &Probe(low, high);
    }
    *slot = {low, high};
    return slot->frame;
  }

 private:
  struct Slot {
    uint64_t low = 0;
    uint64_t high = 0;
    uint32_t frame = kNone;
  };

  static uint64_t Lowest(uint64_t word, size_t bits) {
    return bits >= 64 ? word : word & ((uint64_t{1} << bits) - 1);
  }

  Slot& Probe(uint64_t low, uint64_t high) {
    constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
    uint64_t hash = low * kGoldenRatio + high;
    for (hash = (hash ^ hash >> 32) * kGoldenRatio >> 32;; ++hash) {
      Slot& slot = slots_[hash & (slots_.size() - 1)];
      if (slot.frame == kNone || (slot.low == low && slot.high == high)) return slot;
    }
  }

  std::vector<Slot> slots_ = std::vector<Slot>(64);  // A power of two, and at most half full.
  size_t size_ = 0;
};

}  // namespace hotwick::imports::jfr
