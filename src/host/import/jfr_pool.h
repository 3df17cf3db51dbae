#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace hotwick::imports::jfr {

// Whoever reads a constant's role keeps what it made of it in `memo`, so each is read once.
struct Constant {
  static constexpr uint32_t kUnread = UINT32_MAX - 1;

  uint64_t key = 0;
  uint32_t offset = 0;  // Of its value in the chunk, and so never 0.
  uint32_t memo = kUnread;
};

// The constants of one type, in one flat array: each event looks up several.
class Pool {
 public:
  // Makes room for that many more. Only this moves constants.
  void Reserve(size_t more) {
    const size_t needed = (size_ + more) * 3 / 2 + 1;
    if (needed <= slots_.size()) return;
    for (const Constant& old :
         std::exchange(slots_, std::vector<Constant>(std::bit_ceil(needed)))) {
      if (old.offset != 0) Probe(old.key) = old;
    }
  }

  // There must be room. The first with a key stays.
  void Add(uint64_t key, uint32_t offset) {
    Constant& slot = Probe(key);
    if (slot.offset != 0) return;
    slot = {key, offset};
    ++size_;
  }

  Constant* Find(uint64_t key) {
    if (slots_.empty()) return nullptr;
    Constant& slot = Probe(key);
    return slot.offset == 0 ? nullptr : &slot;
  }

 private:
  Constant& Probe(uint64_t key) {
    // Writers count keys up, and the low bits keep such neighbours together.
    constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
    const uint64_t hash = (key >> 2) * kGoldenRatio;
    for (size_t place = ((hash ^ hash >> 32) * kGoldenRatio >> 32) + (key & 3);; ++place) {
      Constant& slot = slots_[place & (slots_.size() - 1)];
      if (slot.key == key || slot.offset == 0) return slot;
    }
  }

  std::vector<Constant> slots_;  // A power of two, and never full.
  size_t size_ = 0;
};

}  // namespace hotwick::imports::jfr
