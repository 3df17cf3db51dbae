#pragma once

#include <cstdint>
#include <span>
#include <unordered_set>
#include <vector>

namespace hotwick::recording {

// The indexes of a Writer's that somebody still holds.
struct InUse {
  std::vector<bool> frames;
  std::unordered_set<uint32_t> threads;
  std::unordered_set<uint32_t> processes;  // Beside those of the threads.

  void AddFrames(std::span<const uint32_t> indexes) {
    for (const uint32_t index : indexes) {
      if (index >= frames.size()) frames.resize(size_t{index} + 1);
      frames[index] = true;
    }
  }
};

}  // namespace hotwick::recording
