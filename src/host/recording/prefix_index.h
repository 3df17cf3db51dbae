#pragma once

#include <cstdint>
#include <vector>

#include "host/recording/pair_map.h"

namespace hotwick::recording {

// Grows a prefix tree, whose nodes begin with their parent's index and then `Key`. A root's parent
// is UINT32_MAX. Most nodes directly follow their parents, and only the others are hashed.
template <typename Node, uint32_t Node::*Key>
class PrefixIndex {
 public:
  // `nodes` starts empty, and only this adds to it.
  explicit PrefixIndex(std::vector<Node>& nodes) : nodes_(nodes) {}

  // The child of `parent` that has `key`.
  uint32_t Add(uint32_t parent, uint32_t key) {
    const uint32_t next = parent + 1;
    const auto size = static_cast<uint32_t>(nodes_.size());
    if (next < size && nodes_[next].parent == parent && nodes_[next].*Key == key) return next;
    const uint32_t node = next == size ? next : branches_.Insert(parent, key, size).first;
    if (node == size) nodes_.push_back({parent, key});
    return node;
  }

 private:
  std::vector<Node>& nodes_;
  PairMap branches_;
};

}  // namespace hotwick::recording
