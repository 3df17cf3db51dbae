#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "base/clock.h"
#include "base/hash.h"
#include "host/recording/model.h"
#include "host/recording/pair_map.h"

namespace hotwick::recording {

// Gives equal frames one index into `frames`, which starts empty and which only it changes.
class FrameTable {
 public:
  explicit FrameTable(std::vector<Frame>& frames) : frames_(frames) {}

  uint32_t Add(const Frame& frame) {
    const auto next = free_.empty() ? static_cast<uint32_t>(frames_.size()) : free_.back();
    const auto [index, added] = Enter(frame, next);
    if (added && free_.empty()) {
      frames_.push_back(frame);
    } else if (added) {
      frames_[index] = frame;
      free_.pop_back();
    }
    return index;
  }

  // The indexes of all other frames will be given to new ones.
  void KeepOnly(std::vector<bool> kept) {
    kept.resize(frames_.size());
    for (const uint32_t index : std::exchange(free_, {})) kept[index] = false;
    indexes_ = {};
    for (auto index = static_cast<uint32_t>(frames_.size()); index-- > 0;) {
      if (kept[index]) {
        Enter(frames_[index], index);
      } else {
        std::exchange(frames_[index], {});
        free_.push_back(index);
      }
    }
  }

  size_t size() const { return frames_.size() - free_.size(); }

 private:
  // Of every member, and with a seed: a target chooses them all, and could make them collide.
  uint64_t HashOf(const Frame& frame) const {
    const std::hash<std::string> of_text;
    const uint64_t small = uint64_t{frame.line} << 32 | uint64_t{frame.tier} << 24 |
                           static_cast<uint64_t>(frame.form) << 16 |
                           static_cast<uint64_t>(frame.kind) << 8 | (frame.unnamed ? 2U : 0U) |
                           (frame.inexact ? 1U : 0U);
    uint64_t hash = seed_;
    for (const uint64_t part :
         {of_text(frame.name), of_text(frame.source_file), of_text(frame.module),
          of_text(frame.build_id), frame.offset, frame.instruction, small}) {
      hash = base::Hash(part, hash);
    }
    return hash;
  }

  std::pair<uint32_t, bool> Enter(const Frame& frame, uint32_t next) {
    const uint64_t hash = HashOf(frame);
    // Frames that share a hash follow each other in the second key.
    for (auto turn = static_cast<uint32_t>(hash >> 32);; ++turn) {
      const auto [index, added] = indexes_.Insert(static_cast<uint32_t>(hash), turn, next);
      if (added || frames_[index] == frame) return {index, added};
    }
  }

  std::vector<Frame>& frames_;
  uint64_t seed_ = base::MonotonicNs();
  PairMap indexes_;
  std::vector<uint32_t> free_;
};

}  // namespace hotwick::recording
