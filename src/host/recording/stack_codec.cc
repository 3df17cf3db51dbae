#include "host/recording/stack_codec.h"

#include <algorithm>
#include <utility>

#include "host/recording/fields.h"
#include "host/recording/format.h"

namespace hotwick::recording {
namespace {

namespace tag = format::stacks;

// Equality of ranges compiles to vector instructions, and std::mismatch does not.
size_t SharedLength(std::span<const uint32_t> a, std::span<const uint32_t> b) {
  constexpr size_t kStride = 16;
  const size_t most = std::min(a.size(), b.size());
  size_t length = 0;
  while (length + kStride <= most && std::equal(&a[length], &a[length] + kStride, &b[length])) {
    length += kStride;
  }
  while (length < most && a[length] == b[length]) ++length;
  return length;
}

}  // namespace

uint32_t StackEncoder::Add(std::span<const uint32_t> frames) {
  const size_t shared = SharedLength(frames, last_frames_);
  last_frames_.resize(shared);
  last_frames_.insert(last_frames_.end(), frames.subspan(shared).begin(), frames.end());
  last_nodes_.resize(shared);

  uint32_t node = shared == 0 ? 0 : last_nodes_.back();
  uint32_t base = node;
  size_t length = 0;
  for (size_t i = shared; i < frames.size(); ++i) {
    const auto [child, added] = ChildOf(node, frames[i]);
    node = child;
    last_nodes_.push_back(node);
    if (added) {
      EncodeCall(i == 0 ? 0 : frames[i - 1], frames[i]);
      ++length;
    } else {
      base = node;
    }
  }
  if (nodes_[node].stack == 0) {
    nodes_[node].stack = ++stack_count_;
    PushVarint(bases_, base);
    PushVarint(lengths_, length);
  }
  return nodes_[node].stack;
}

// A new stack's nodes are added in a row, so most need no hashing, and share their cache lines.
std::pair<uint32_t, bool> StackEncoder::ChildOf(uint32_t parent, uint32_t frame) {
  if (nodes_[parent].next_frame == frame) return {parent + 1, false};
  const auto child = static_cast<uint32_t>(nodes_.size());
  if (child == parent + 1) {
    nodes_[parent].next_frame = frame;
  } else if (const auto branch = branches_.Insert(parent, frame, child); !branch.second) {
    return branch;
  }
  nodes_.emplace_back();
  return {child, true};
}

void StackEncoder::EncodeCall(uint32_t caller, uint32_t callee) {
  if (caller >= callee_counts_.size()) callee_counts_.resize(caller + 1);
  const auto [rank, added] = ranks_.Insert(caller, callee, callee_counts_[caller]);
  if (!added) {
    PushVarint(calls_, format::kCallFirstKnown + rank);
    return;
  }
  ++callee_counts_[caller];
  if (callee == next_frame_) {
    PushVarint(calls_, format::kCallNextFrame);
    ++next_frame_;
  } else {
    PushVarint(calls_, format::kCallListedFrame);
    PushVarint(listed_frames_, callee);
  }
}

std::string StackEncoder::TakeRecord() {
  std::string record;
  if (bases_.empty()) return record;
  PutNumber(record, tag::kNextFrame, std::exchange(record_next_frame_, next_frame_));
  PutBytes(record, tag::kCalls, std::exchange(calls_, {}));
  PutBytes(record, tag::kLengths, std::exchange(lengths_, {}));
  PutBytes(record, tag::kBases, std::exchange(bases_, {}));
  PutBytes(record, tag::kFrames, std::exchange(listed_frames_, {}));
  return record;
}

void StackDecoder::StartSegment() {
  frames_.assign(1, {});
  nodes_.assign(1, {});
  stacks_.clear();
}

void StackDecoder::Decode(std::string_view record) {
  uint64_t next_frame = 0;
  std::string_view bases;
  std::string_view lengths;
  std::string_view calls;
  std::string_view listed_frames;
  ForEachField(record, [&](const Field& field) {
    if (field.tag == tag::kNextFrame) next_frame = field.number;
    if (field.tag == tag::kBases) bases = field.bytes;
    if (field.tag == tag::kLengths) lengths = field.bytes;
    if (field.tag == tag::kCalls) calls = field.bytes;
    if (field.tag == tag::kFrames) listed_frames = field.bytes;
  });
  while (!bases.empty()) {
    const uint64_t base = PopVarint(bases);
    Require(base < nodes_.size());
    Node node = nodes_[base];
    for (uint64_t left = PopVarint(lengths); left > 0; --left) {
      std::vector<uint32_t>& callees = frames_[node.frame].callees;
      const uint64_t call = PopVarint(calls);
      if (call >= format::kCallFirstKnown) {
        Require(call - format::kCallFirstKnown < callees.size());
        node = AddNode(node, callees[call - format::kCallFirstKnown]);
        continue;
      }
      const uint64_t frame =
          call == format::kCallNextFrame ? next_frame++ : PopVarint(listed_frames);
      Require(frame > 0 && frame < frames_.size());
      callees.push_back(static_cast<uint32_t>(frame));
      node = AddNode(node, callees.back());
    }
    Require(node.depth > 0);
    stacks_.push_back(node.index);
  }
}

StackDecoder::Node StackDecoder::AddNode(const Node& parent, uint32_t frame) {
  Require(parent.depth < format::kMaxStackDepth);
  const StackNode wanted{parent.index, frames_[frame].index};
  // A stack's nodes were mostly added in a row, so this guess often saves a cache miss.
  uint32_t index = parent.index + 1;
  if (index >= tree_.size() || tree_[index] != wanted) {
    index = indexes_.Insert(wanted.parent, wanted.frame, static_cast<uint32_t>(tree_.size())).first;
    if (index == tree_.size()) tree_.push_back(wanted);
  }
  return nodes_.emplace_back(Node{index, frame, parent.depth + 1});
}

uint32_t StackDecoder::Find(uint64_t number) const {
  Require(number > 0 && number <= stacks_.size());
  return stacks_[number - 1];
}

size_t StackDecoder::memory() const {
  constexpr size_t kPerTreeNode = 40;  // With its share of `indexes_`.
  return tree_.size() * kPerTreeNode + nodes_.size() * (sizeof(Node) + sizeof(uint32_t)) +
         frames_.size() * sizeof(Caller) + stacks_.size() * sizeof(uint32_t);
}

}  // namespace hotwick::recording
