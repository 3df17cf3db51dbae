#pragma once

// One segment's stacks. Most stacks of a large program are new, but nearly all of their calls are
// not. So a stack is stored as a node that exists already, and then, for each further frame, which
// of its caller's known callees it is: a number that compresses to a bit or two.
//
// Node 0 is the empty stack. Frames are numbered from 1, and 0 is the caller of all roots.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "host/recording/pair_map.h"
#include "host/recording/recording.h"

namespace hotwick::recording {

class StackEncoder {
 public:
  // Returns the stack's number. Numbers count up from 1.
  uint32_t Add(std::span<const uint32_t> frames);
  // The record of the stacks that are new since the last call; empty if there are none.
  std::string TakeRecord();

  size_t node_count() const { return nodes_.size(); }
  size_t pending_size() const { return bases_.size() + calls_.size() + listed_frames_.size(); }

 private:
  struct Node {
    uint32_t next_frame = 0;  // Of the node after it, if that is its child; else 0.
    uint32_t stack = 0;       // 0 where no stack ends.
  };

  // Also says whether it is new.
  std::pair<uint32_t, bool> ChildOf(uint32_t parent, uint32_t frame);
  void EncodeCall(uint32_t caller, uint32_t callee);

  std::vector<Node> nodes_ = {{}};
  PairMap branches_;  // The nodes that do not follow their parent, by parent and frame.
  uint32_t stack_count_ = 0;
  PairMap ranks_;  // By caller and callee.
  std::vector<uint32_t> callee_counts_;
  uint32_t next_frame_ = 1;

  // The last stack and its nodes: the next one often starts the same way.
  std::vector<uint32_t> last_frames_;
  std::vector<uint32_t> last_nodes_;

  uint32_t record_next_frame_ = 1;
  std::string bases_;
  std::string lengths_;
  std::string calls_;
  std::string listed_frames_;
};

// Merges each segment's stacks into the recording's tree. Throws protozero::exception.
class StackDecoder {
 public:
  explicit StackDecoder(std::vector<StackNode>& tree) : tree_(tree) {}

  void StartSegment();
  // The segment's next frame has this index in the recording.
  void AddFrame(uint32_t index) { frames_.push_back({index, {}}); }
  void Decode(std::string_view record);
  // The index in the tree of the segment's stack `number`.
  uint32_t Find(uint64_t number) const;

  size_t memory() const;

 private:
  struct Node {
    uint32_t index = kNoStack;  // In the tree.
    uint32_t frame = 0;
    uint32_t depth = 0;
  };
  struct Caller {
    uint32_t index = 0;  // In the recording.
    std::vector<uint32_t> callees;
  };

  Node AddNode(const Node& parent, uint32_t frame);

  std::vector<StackNode>& tree_;
  PairMap indexes_;  // Into the tree, by parent and frame.
  std::vector<Caller> frames_;
  std::vector<Node> nodes_;
  std::vector<uint32_t> stacks_;
};

}  // namespace hotwick::recording
