#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "host/recording/event_records.h"
#include "host/recording/frame_table.h"
#include "host/recording/label_records.h"
#include "host/recording/prefix_index.h"
#include "host/recording/recording.h"

namespace hotwick::store {

// Makes one recording of many. Each method gives equal values one index.
class Assembler {
 public:
  Assembler() = default;
  Assembler(const Assembler&) = delete;
  Assembler& operator=(const Assembler&) = delete;

  // For its settings, processes, samples and events, in any order.
  recording::Recording& recording() { return recording_; }

  uint32_t AddThread(const recording::Thread& thread);
  uint32_t AddFrame(const recording::Frame& frame) { return frames_.Add(frame); }
  uint32_t AddCall(uint32_t parent, uint32_t frame) { return nodes_.Add(parent, frame); }
  uint32_t AddText(std::string_view text) { return texts_.Add(text); }
  uint32_t AddLabels(const recording::LabelSet& labels) { return labels_.Add(labels); }

  // It holds as much as one file may.
  bool full() const;
  recording::Recording Finish();

 private:
  recording::Recording recording_;
  recording::FrameTable frames_{recording_.frames};
  recording::TextTable texts_{recording_.texts};
  recording::LabelTable labels_{recording_.label_sets};
  recording::PrefixIndex<recording::StackNode, &recording::StackNode::frame> nodes_{
      recording_.stacks};
  std::map<std::tuple<uint32_t, uint32_t, std::string>, uint32_t> threads_;
};

// Makes `all` say that it has the events of `part` too, at an interval that divides both.
void WidenSettings(const recording::Settings& part, recording::Settings& all);

// The time between the runs of one process, from their starts and ends in any order.
uint64_t TimeBetween(std::vector<std::pair<uint64_t, uint64_t>> runs);

// Sentences on what a set of segments lacks; each is empty if nothing is wrong.
std::string NoteMissingSegments(uint64_t count);
std::string NoteCutSegments(uint64_t count);
std::string NoteGaps(uint64_t time_ns);
std::string NoteMixedIntervals(bool mixed, uint64_t interval_ns);
// Unless it is empty, or is there already, or there are many.
void AddNote(const std::string& note, recording::Process& process);

}  // namespace hotwick::store
