#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <tuple>

#include "host/recording/event_records.h"
#include "host/recording/frame_table.h"
#include "host/recording/label_records.h"
#include "host/recording/prefix_index.h"
#include "host/recording/recording.h"

namespace hotwick::recording {

// Fills the tables of a recording in memory. Each method gives equal values one index.
class Assembler {
 public:
  Assembler() = default;
  Assembler(const Assembler&) = delete;
  Assembler& operator=(const Assembler&) = delete;

  // For its settings, processes, samples and events, in any order.
  Recording& recording() { return recording_; }
  const Recording& recording() const { return recording_; }

  uint32_t AddThread(const Thread& thread) {
    const auto [entry, added] =
        threads_.try_emplace({thread.process, thread.tid, thread.name}, recording_.threads.size());
    if (added) recording_.threads.push_back(thread);
    return entry->second;
  }
  uint32_t AddFrame(const Frame& frame) { return frames_.Add(frame); }
  uint32_t AddCall(uint32_t parent, uint32_t frame) { return nodes_.Add(parent, frame); }
  uint32_t AddText(std::string_view text) { return texts_.Add(text); }
  uint32_t AddLabels(const LabelSet& labels) { return labels_.Add(labels); }

  // Of texts and labels.
  size_t text_memory() const { return texts_.memory() + labels_.memory(); }

  // Puts it in time order. Nothing may be added afterwards.
  Recording Finish() {
    SortByTime(recording_.samples);
    SortByTime(recording_.allocations);
    SortByTime(recording_.events);
    return std::move(recording_);
  }

 private:
  template <typename T>
  static void SortByTime(std::vector<T>& items) {
    if (std::ranges::is_sorted(items, {}, &T::time_ns)) return;
    std::ranges::stable_sort(items, {}, &T::time_ns);
  }

  Recording recording_;
  FrameTable frames_{recording_.frames};
  TextTable texts_{recording_.texts};
  LabelTable labels_{recording_.label_sets};
  PrefixIndex<StackNode, &StackNode::frame> nodes_{recording_.stacks};
  std::map<std::tuple<uint32_t, uint32_t, std::string>, uint32_t> threads_;
};

}  // namespace hotwick::recording
