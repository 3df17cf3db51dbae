#include "host/analysis/call_tree.h"

#include <algorithm>
#include <unordered_map>

#include "host/recording/prefix_index.h"

namespace hotwick::analysis {
namespace {

using recording::kNoStack;

// Returns each frame's method.
std::vector<uint32_t> MergeFrames(const std::vector<recording::Frame>& frames,
                                  std::vector<CallTree::Method>& methods) {
  std::unordered_map<std::string_view, uint32_t> by_name;
  std::vector<uint32_t> method_of_frame;
  method_of_frame.reserve(frames.size());
  for (const recording::Frame& frame : frames) {
    const auto [entry, added] = by_name.try_emplace(frame.name, methods.size());
    if (added) methods.push_back({frame.name, frame.kind});
    method_of_frame.push_back(entry->second);
  }
  return method_of_frame;
}

}  // namespace

std::vector<uint64_t> WeighStacks(const recording::Recording& recording,
                                  std::optional<uint32_t> process) {
  std::vector<uint64_t> weights(recording.stacks.size());
  for (const recording::CpuSample& sample : recording.samples) {
    if (process && recording.threads[sample.thread].process != *process) continue;
    weights[sample.stack] += sample.weight;
  }
  return weights;
}

CallTree BuildCallTree(const recording::Recording& recording, std::optional<uint32_t> process) {
  return BuildCallTree(recording, WeighStacks(recording, process));
}

CallTree BuildCallTree(const recording::Recording& recording, const std::vector<uint64_t>& self) {
  std::vector<uint64_t> total = self;
  CallTree tree;
  for (size_t stack = total.size(); stack-- > 0;) {
    const uint32_t parent = recording.stacks[stack].parent;
    (parent == kNoStack ? tree.total : total[parent]) += total[stack];
  }

  const std::vector<uint32_t> method_of_frame = MergeFrames(recording.frames, tree.methods);
  recording::PrefixIndex<CallTree::Node, &CallTree::Node::method> nodes(tree.nodes);
  tree.node_of_stack.assign(total.size(), kNoStack);
  for (size_t stack = 0; stack < total.size(); ++stack) {
    if (total[stack] == 0) continue;
    const auto [caller, frame] = recording.stacks[stack];
    const uint32_t parent = caller == kNoStack ? kNoStack : tree.node_of_stack[caller];
    const uint32_t node = nodes.Add(parent, method_of_frame[frame]);
    tree.nodes[node].self += self[stack];
    tree.nodes[node].total += total[stack];
    tree.node_of_stack[stack] = node;
  }
  return tree;
}

void ListMethods(const CallTree& tree, uint32_t node, std::vector<uint32_t>& methods) {
  methods.clear();
  for (; node != kNoStack; node = tree.nodes[node].parent) {
    methods.push_back(tree.nodes[node].method);
  }
  std::reverse(methods.begin(), methods.end());
}

}  // namespace hotwick::analysis
