#include "host/recorder/profiles/outer_frames.h"

#include <algorithm>
#include <utility>

namespace hotwick::recorder {
namespace {

constexpr size_t kLeastSamples = 8;
constexpr size_t kSamplesPerPeriod = 50;

}  // namespace

void OuterFrames::Period::Merge(std::span<const uint32_t> stack, size_t count,
                                recording::Writer& frames) {
  if (count == 0) return;
  if (samples == 0) shared.assign(stack.begin(), stack.end());
  // Most often they are all there, which one comparison of bytes shows.
  const bool all_there =
      shared.size() <= stack.size() && std::equal(shared.begin(), shared.end(), stack.begin());
  size_t depth = all_there ? shared.size() : 0;
  for (; depth < std::min(shared.size(), stack.size()); ++depth) {
    if (shared[depth] == stack[depth]) continue;
    const uint32_t method = frames.WholeMethodOf(shared[depth]);
    if (method != frames.WholeMethodOf(stack[depth])) break;
    shared[depth] = method;
  }
  shared.resize(depth);
  samples += count;
}

void OuterFrames::Add(std::span<const uint32_t> stack, recording::Writer& frames) {
  current_.Merge(stack, 1, frames);
}

void OuterFrames::Turn() {
  if (current_.samples >= kSamplesPerPeriod) last_ = std::exchange(current_, {});
}

Stack OuterFrames::Get(recording::Writer& frames) const {
  Period both = last_;
  both.Merge(current_.shared, current_.samples, frames);
  return both.samples >= kLeastSamples ? both.shared : Stack{};
}

}  // namespace hotwick::recorder
