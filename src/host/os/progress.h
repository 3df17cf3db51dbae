#pragma once

// How far the long work of this process has come. Whoever does it sets that, cheaply and as often
// as it likes, and the CLI looks from another thread.

#include <atomic>
#include <cstdint>

namespace hotwick::os {

struct ProgressBytes {
  std::atomic<uint64_t> done = 0;
  std::atomic<uint64_t> total = 0;  // 0 if it is not known.
};

inline ProgressBytes& CurrentProgress() {
  static ProgressBytes bytes;
  return bytes;
}

inline void SetProgress(uint64_t done, uint64_t total) {
  CurrentProgress().done.store(done, std::memory_order_relaxed);
  CurrentProgress().total.store(total, std::memory_order_relaxed);
}

inline void AddProgress(uint64_t bytes) {
  CurrentProgress().done.fetch_add(bytes, std::memory_order_relaxed);
}

}  // namespace hotwick::os
