#pragma once

// Waking up with cold caches costs more than a look does. So rounds are grouped into blocks, of
// which one random round is shared: it takes all the looks that may fall in it, and most of the
// others stay empty.

#include <cstdint>

#include "base/hash.h"

namespace hotwick::agent {

class RoundBlocks {
 public:
  RoundBlocks(uint32_t length, uint64_t seed) : length_(length), seed_(seed) {}

  // That of the next block.
  uint64_t SharedRoundAfter(uint64_t round) const { return SharedRoundOf(round + length_); }

  // Shortens a stride that is longer than a block, so that it ends with one.
  uint32_t Fit(uint64_t first, uint32_t count) const {
    return count > length_ ? count - static_cast<uint32_t>((first + count) % length_) : count;
  }

  // One of `count` rounds. Each is equally likely: within a block, so are the shared and the drawn.
  uint64_t RoundIn(uint64_t first, uint32_t count, uint64_t random) const {
    const uint64_t drawn = first + random % count;
    const uint64_t shared = SharedRoundOf(drawn);
    return shared - first < count ? shared : drawn;
  }

 private:
  uint64_t SharedRoundOf(uint64_t round) const {
    const uint64_t block = round / length_;
    return block * length_ + base::Hash(block, seed_) % length_;
  }

  uint32_t length_;
  uint64_t seed_;
};

}  // namespace hotwick::agent
