#pragma once

// A whole recording in memory. Every index in it is valid.

#include <cstdint>
#include <string>
#include <vector>

#include "host/recording/event_model.h"
#include "host/recording/heap_model.h"
#include "host/recording/model.h"

namespace hotwick::recording {

// A node of the prefix tree of stacks. It stands for the stack that has `frame` as its leaf.
// A parent comes before its children, and no two nodes are equal.
struct StackNode {
  uint32_t parent = kNoStack;
  uint32_t frame = 0;

  bool operator==(const StackNode&) const = default;
};

enum class Integrity : uint8_t {
  kComplete,
  kCut,      // It ends early: the recorder was killed or still runs, or the copy is partial.
  kDamaged,  // Some of its bytes are wrong.
};

struct Recording {
  Settings settings;
  uint64_t end_ns = 0;  // Unix; of the last flush that was read.
  std::vector<Process> processes;
  std::vector<Thread> threads;
  std::vector<Frame> frames;  // No two are equal, but many may share a name.
  std::vector<StackNode> stacks;
  std::vector<CpuSample> samples;       // In time order. No stack is empty and no weight is 0.
  std::vector<Allocation> allocations;  // In time order, as are the next two.
  std::vector<Sweep> sweeps;
  std::vector<Collection> collections;
  std::vector<HeapWalk> heap_walks;
  std::vector<TimedEvent> events;                // In time order. No weight is 0.
  std::vector<std::string> texts{""};            // Of the events. No two are equal.
  std::vector<LabelSet> label_sets{LabelSet{}};  // No two are equal.
  bool summed = false;  // By a database: all of its events are at its start.
  Integrity integrity = Integrity::kComplete;
  std::string problem;  // Unless it is complete, a clause such as "a.wick is damaged at byte 96".
};

// Replaces `frames` with the frame indexes of `stack`, root first.
void ListFrames(const Recording& recording, uint32_t stack, std::vector<uint32_t>& frames);

// For each frame, whether some sample has it.
std::vector<bool> FindSampledFrames(const Recording& recording);

}  // namespace hotwick::recording
