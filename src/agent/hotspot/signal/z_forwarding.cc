#include "agent/hotspot/signal/z_forwarding.h"

#include <algorithm>
#include <array>
#include <bit>

#include "arch/agent/hotspot/machine.h"

namespace hotwick::hotspot {
namespace {

constexpr uintptr_t kWord = sizeof(uintptr_t);

uintptr_t TableIn(const ZForwarding& z, agent::KernelRoute heap, uintptr_t map, uintptr_t offset) {
  constexpr int kGranuleShift = 21;
  const uintptr_t granule = offset >> kGranuleShift;
  uintptr_t table = 0;
  return granule < z.granules && heap.Read(map + granule * kWord, &table, kWord) ? table : 0;
}

// A table outlives its page, whose addresses are reused. So only the colour says which applies.
uintptr_t TableFor(const ZForwarding& z, agent::KernelRoute heap, uintptr_t reference,
                   uintptr_t offset, uintptr_t stale_colours) {
  if (z.old == 0) {
    const uintptr_t remapped = (z.offset_mask + 1) << 2;
    return (reference & remapped) != 0 ? 0 : TableIn(z, heap, z.young, offset);
  }
  // One of four bits stands out. Of its number, each generation flips one bit when it starts to
  // move.
  constexpr int kFirstRemapBit = 12;
  constexpr int kYoungMoved = 1;
  constexpr int kOldMoved = 2;
  constexpr uintptr_t kOldToOld = 0x30;
  const int moved = std::countr_zero((reference ^ kInvertedColourBits) >> kFirstRemapBit) ^
                    std::countr_zero((~stale_colours ^ kInvertedColourBits) >> kFirstRemapBit);
  if (moved == kYoungMoved) return TableIn(z, heap, z.young, offset);
  const bool is_old = moved == kOldMoved || (reference & kOldToOld) == kOldToOld;
  const uintptr_t young = is_old ? 0 : TableIn(z, heap, z.young, offset);
  return young != 0 ? young : TableIn(z, heap, z.old, offset);
}

// Wang's 32-bit hash, which places a table's entries.
uint32_t FirstSlot(uint32_t key) {
  key = key * 32767 - 1;
  key = (key ^ key >> 12) * 5;
  key = (key ^ key >> 4) * 2057;
  return key ^ key >> 16;
}

}  // namespace

uintptr_t ZForwarding::Follow(agent::KernelRoute heap, uintptr_t reference, uintptr_t address,
                              uintptr_t stale_colours) const {
  // An entry has a bit that says it is used, then the new offset, and then the old one's index.
  constexpr int kIndexShift = 46;
  constexpr int kMaxReads = 4;
  const uintptr_t offset = address & offset_mask;
  const uintptr_t table = TableFor(*this, heap, reference, offset, stale_colours);
  std::array<uintptr_t, 16> words{};
  if (table == 0 || std::max({page_start, alignment_shift, entry_count}) >= sizeof(words) ||
      !heap.Read(table, words.data(), sizeof(words))) {
    return address;
  }
  const uintptr_t count = words[entry_count / kWord];
  const uintptr_t index =
      (offset - words[page_start / kWord]) >> (words[alignment_shift / kWord] % 64);
  uintptr_t slot = FirstSlot(static_cast<uint32_t>(index));
  for (int reads = 0; reads < kMaxReads && count != 0; ++reads) {
    slot &= count - 1;
    const uintptr_t size = std::min<uintptr_t>(words.size(), count - slot);
    if (!heap.Read(table + entries + slot * kWord, words.data(), size * kWord)) break;
    for (uintptr_t at = 0; at < size; ++at, ++slot) {
      if ((words[at] & 1) == 0) return address;  // It has not moved yet.
      if (words[at] >> kIndexShift == index)
        return address - offset + (words[at] >> 1 & offset_mask);
    }
  }
  return address;
}

}  // namespace hotwick::hotspot
