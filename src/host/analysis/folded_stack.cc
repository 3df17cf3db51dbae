#include "host/analysis/folded_stack.h"

#include <algorithm>
#include <span>

namespace hotwick::analysis {
namespace {

using recording::Frame;

constexpr size_t kLongestCycle = 32;
constexpr size_t kLeastTimes = 3;

// A method that recurses is often there interpreted, compiled and inlined.
bool IsSame(const Frame* first, const Frame* second) {
  return first == second || (first->line == second->line && first->name == second->name);
}

size_t TimesAtStart(std::span<const Frame* const> frames, size_t cycle) {
  size_t end = cycle;
  while (end < frames.size() && IsSame(frames[end], frames[end - cycle])) ++end;
  return end / cycle;
}

}  // namespace

std::vector<StackRow> FoldStack(const recording::Recording& recording, uint32_t stack) {
  std::vector<const Frame*> frames;
  for (; stack != recording::kNoStack; stack = recording.stacks[stack].parent) {
    frames.push_back(&recording.frames[recording.stacks[stack].frame]);
  }
  std::vector<StackRow> rows;
  for (size_t at = 0; at < frames.size();) {
    size_t cycle = 1;
    size_t times = 1;
    for (size_t length = 1; length <= kLongestCycle; ++length) {
      const size_t found = TimesAtStart(std::span(frames).subspan(at), length);
      if (found < kLeastTimes || found * length <= times * cycle) continue;
      cycle = length;
      times = found;
    }
    for (size_t depth = at; depth < at + cycle; ++depth) {
      rows.push_back({frames[depth], static_cast<uint32_t>(depth)});
    }
    if (times > 1) {
      rows.back().cycle = static_cast<uint32_t>(cycle);
      rows.back().times = static_cast<uint32_t>(times);
    }
    at += cycle * times;
  }
  return rows;
}

}  // namespace hotwick::analysis
