#pragma once

#include <cstdint>

#include "base/array.h"

namespace hotwick::rewrite::il {

// COR_IL_MAP.
struct MapEntry {
  uint32_t old_offset;
  uint32_t new_offset;
  int32_t accurate;
};

inline constexpr size_t kMaxCodeBytes = 4 << 20;

struct WovenBody {
  base::Array<uint8_t> bytes{2 * kMaxCodeBytes};  // The header, the code and the clauses.
  base::Array<MapEntry> map{kMaxCodeBytes};       // In the order of the new offsets.
};

}  // namespace hotwick::rewrite::il
