#pragma once

#include <algorithm>
#include <cstdint>

namespace hotwick::analysis {

// `amount` a second; 0 in no time.
inline uint64_t PerSecond(uint64_t amount, uint64_t time_ns) {
  const double rate = 1e9 * static_cast<double>(amount) / static_cast<double>(time_ns);
  return time_ns == 0 ? 0 : static_cast<uint64_t>(std::min(rate, 0x1p62));
}

}  // namespace hotwick::analysis
