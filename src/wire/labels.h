#pragma once

// What api/hotwick.h and its wrappers keep in a program's memory, and the ring's record for it.
// All of it is frozen.

#include <array>
#include <cstddef>
#include <cstdint>

#include "wire/records.h"

namespace hotwick::wire {

inline constexpr size_t kMaxLabels = 8;
inline constexpr size_t kMaxLabelKeyBytes = 32;
inline constexpr size_t kMaxLabelValueBytes = 128;
inline constexpr size_t kTraceIdBytes = 16;
inline constexpr size_t kSpanIdBytes = 8;

struct ThreadLabels {
  static constexpr uint32_t kMagic = 0x316c626c;
  static constexpr uint32_t kSpanBit = 1 << kMaxLabels;

  struct Label {
    uint8_t key_size, value_size;
    std::array<uint8_t, 6> unused;
    std::array<char, kMaxLabelKeyBytes> key;
    std::array<char, kMaxLabelValueBytes> value;
  };

  uint32_t valid;  // A bit for each label, and kSpanBit.
  uint32_t magic;
  std::array<char, kTraceIdBytes + kSpanIdBytes> span;
  std::array<Label, kMaxLabels> labels;
};
static_assert(sizeof(ThreadLabels) == 1376);

// Labels and names that were not kept, or not whole.
struct LabelLosses {
  uint64_t refused = 0;
  uint64_t cut = 0;

  bool operator==(const LabelLosses&) const = default;
};

struct Hub {
  static constexpr uint64_t kMagic = 0x316b636977746f68;
  static constexpr size_t kMaxRanges = 1 << 16;
  static constexpr size_t kNameBytes = 256;

  struct Range {
    uint64_t serial;  // 0 while it is written.
    uint64_t start, end;
    uint64_t added_ns, withdrawn_ns;
    uint64_t unused;
  };

  uint64_t magic;
  uint32_t key;  // The pthread key of each thread's ThreadLabels.
  uint32_t lock;
  LabelLosses losses;
  uint64_t code_changes, ranges_used;
  uint64_t code;  // The address of kMaxRanges ranges, and then of as many names.
};

// Hotwick.java keeps a thread's labels in the page for its id: this, and then the blocks.
struct JavaLabelPage {
  static constexpr size_t kPages = 256;
  static constexpr size_t kBlocks = 64;
  static constexpr uint64_t kOwnerMark = uint64_t{0x6877} << 48;
  static constexpr uint64_t kMark = 0x3165676170746f68;

  LabelLosses losses;  // Only the first page counts.
  uint64_t mark;       // A page is freed with its class, unannounced, and its memory then reused.
  std::array<uint64_t, 5> unused;
  std::array<uint64_t, kBlocks> owners;  // The thread's id, XOR kOwnerMark.
};

inline constexpr size_t kMaxLabelTextBytes = 2040;

// The labels of the sample, allocation, look or event that follows, if it has this time and thread.
// Tail: for each label a byte with the key's size, one with the value's, the key and the value. An
// empty key has the span for its value, and two zeros end the list.
struct LabelledRecord {
  static constexpr RecordType kType = RecordType::kLabelled;
  uint64_t time_ns;
  uint32_t tid;
  uint32_t unused;
};

// Totals for the session.
struct LabelLossesRecord {
  static constexpr RecordType kType = RecordType::kLabelLosses;
  LabelLosses losses;
  uint64_t samples;  // Whose labels could not be read, or found no room.
};

}  // namespace hotwick::wire
