#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "host/recording/model.h"
#include "host/recording/pair_map.h"

namespace hotwick::recording {

// Gives equal frames one index into `frames`, which starts empty and which only it changes.
class FrameTable {
 public:
  explicit FrameTable(std::vector<Frame>& frames) : frames_(frames) {}

  uint32_t Add(const Frame& frame) {
    const uint64_t hash = std::hash<std::string>()(frame.name) + frame.offset * 31 +
                          frame.line * 8 + frame.instruction + static_cast<uint8_t>(frame.form);
    // Frames that share a hash follow each other in the second key.
    for (auto turn = static_cast<uint32_t>(hash >> 32);; ++turn) {
      const auto [index, added] =
          indexes_.Insert(static_cast<uint32_t>(hash), turn, static_cast<uint32_t>(frames_.size()));
      if (added) frames_.push_back(frame);
      if (added || frames_[index] == frame) return index;
    }
  }

 private:
  std::vector<Frame>& frames_;
  PairMap indexes_;
};

}  // namespace hotwick::recording
