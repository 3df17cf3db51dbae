#include "host/recorder/triggers/kernel_stacks.h"

#include <algorithm>

namespace hotwick::recorder {

void KernelStacks::Refresh(std::vector<KernelSample> samples,
                           std::span<const KernelLedger::Charge> charges) {
  samples_seen_ += samples.size();
  if (samples_seen_ < kLeastSamples) return;
  std::map<uint32_t, Turns> fresh;
  elsewhere_ = {};
  for (KernelSample& sample : samples) {
    const bool sighted = std::ranges::any_of(charges, [&](const KernelLedger::Charge& charge) {
      return !charge.stack.empty() && charge.place == sample.place;
    });
    if (!sighted) elsewhere_.stacks.push_back(sample.addresses);
    fresh[sample.place].stacks.push_back(std::move(sample.addresses));
  }
  // A place keeps its older stacks until it has newer ones.
  if (by_place_.size() <= kMaxPlaces) fresh.merge(by_place_);
  by_place_ = std::move(fresh);
}

std::vector<KernelStacks::Part> KernelStacks::Split(const KernelLedger::Charge& charge) {
  Turns* turns = &elsewhere_;
  if (!charge.stack.empty()) {
    const auto found = by_place_.find(charge.place);
    turns = found == by_place_.end() ? nullptr : &found->second;
  }
  if (turns == nullptr || turns->stacks.empty()) return {{{}, charge.ticks}};

  std::vector<Part> parts;
  const uint64_t count = std::min<uint64_t>(charge.ticks, turns->stacks.size());
  for (uint64_t part = 0; part < count; ++part) {
    parts.push_back(
        {turns->stacks[turns->next++ % turns->stacks.size()], (charge.ticks + part) / count});
  }
  return parts;
}

}  // namespace hotwick::recorder
