#pragma once

#include <cstdint>
#include <vector>

#include "host/recording/recording.h"

namespace hotwick::analysis {

struct StackRow {
  const recording::Frame* frame = nullptr;
  uint32_t depth = 0;  // Of the leaf, 0.
  // Unless 0, this many rows, which end with this one, are on the stack `times` in a row.
  uint32_t cycle = 0;
  uint32_t times = 1;
};

// The leaf first, with each recursion once. Empty for kNoStack.
std::vector<StackRow> FoldStack(const recording::Recording& recording, uint32_t stack);

}  // namespace hotwick::analysis
