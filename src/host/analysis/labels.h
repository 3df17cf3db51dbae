#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/analysis/events.h"
#include "host/recording/recording.h"

namespace hotwick::analysis {

// For each of the recording's sets, whether it passes Filter::labels. A key that a set lacks
// matches only the empty glob.
std::vector<bool> MatchLabels(std::span<const std::string> conditions,
                              const recording::Recording& recording);

// The views point into the recording.
struct LabelTotals {
  struct Value {
    std::string_view value;
    uint64_t weight = 0;
  };
  struct Key {
    std::string_view key;
    uint64_t weight = 0;
    std::vector<Value> values;  // The heaviest first.
  };

  uint64_t total = 0;     // With the samples that have no label.
  std::vector<Key> keys;  // The heaviest first, but the ids of spans last.
};

LabelTotals WeighLabels(const recording::Recording& recording, Event event);

// For a filter that has left nothing: a clause such as "it has endpoint=/a, /b; span_id=…".
std::string DescribeLabels(const recording::Recording& recording);

}  // namespace hotwick::analysis
