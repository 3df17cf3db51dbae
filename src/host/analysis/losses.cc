#include "host/analysis/losses.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "host/analysis/call_tree.h"

namespace hotwick::analysis {
namespace {

using recording::Frame;
using recording::kNoStack;
using recording::Recording;

// What a stack inherits from its callers.
struct Ancestry {
  uint32_t root = 0;  // Frames.
  uint32_t code = 0;  // The last one outside the kernel.
  bool unknown = false;
  bool inexact = false;
  bool parked = false;
};

struct Marks {
  bool kernel = false;
  bool unknown = false;
  bool inexact = false;
  bool parked = false;
};

Marks MarksOf(const Frame& frame) {
  return {frame.kind == recording::FrameKind::kKernel || frame.name == recording::kKernelFrame,
          frame.name == recording::kUnknownFrame, frame.inexact,
          frame.name == recording::kParkedFrames};
}

void CountRoot(std::string_view root, uint64_t weight, Losses& losses) {
  if (root == recording::kDroppedFrame) losses.dropped += weight;
  if (root == recording::kUnsampledFrame) losses.unsampled += weight;
  if (root == recording::kTruncatedFrame) losses.truncated += weight;
  if (root == recording::kKernelFrame) losses.kernel_without_stack += weight;
  if (root.starts_with(recording::kBrokenFramePrefix)) {
    root.remove_prefix(recording::kBrokenFramePrefix.size());
    if (root.ends_with(']')) root.remove_suffix(1);
    losses.broken += weight;
    losses.broken_by_reason[std::string(root)] += weight;
  }
}

void CountCode(const Frame& code, uint64_t weight, Losses& losses) {
  if (code.name == recording::kUnknownCallerFrame) losses.kernel_without_stack += weight;
  if (!code.unnamed || code.name == recording::kUnknownFrame) return;
  const std::string file = code.module.empty() ? code.name.substr(0, code.name.rfind('+'))
                                               : code.module.substr(code.module.rfind('/') + 1);
  losses.without_symbols += weight;
  losses.without_symbols_by_file[file] += weight;
}

// The two largest causes.
std::string NameCauses(const Losses::Counts& counts) {
  std::vector<std::pair<std::string, uint64_t>> causes(counts.begin(), counts.end());
  std::erase_if(causes, [](const auto& cause) { return cause.second == 0; });
  std::stable_sort(causes.begin(), causes.end(),
                   [](const auto& a, const auto& b) { return a.second > b.second; });
  std::string text;
  if (!causes.empty()) text += ": " + causes[0].first;
  if (causes.size() > 1) text += ", " + causes[1].first;
  if (causes.size() > 2) text += fmt::format(" and {} more", causes.size() - 2);
  return text;
}

// `weights` are those of the stacks.
Losses CountInStacks(const Recording& recording, const std::vector<uint64_t>& weights) {
  Losses losses;
  // Frames are large and few, and stacks many. So each frame is looked at once.
  std::vector<Marks> frames(recording.frames.size());
  std::ranges::transform(recording.frames, frames.begin(), MarksOf);
  std::vector<Ancestry> ancestries;
  ancestries.reserve(weights.size());
  for (const auto [parent, leaf] : recording.stacks) {
    const uint64_t weight = weights[ancestries.size()];
    const Marks frame = frames[leaf];
    Ancestry ancestry = parent == kNoStack ? Ancestry{leaf, leaf} : ancestries[parent];
    if (!frame.kernel) ancestry.code = leaf;
    ancestry.unknown = ancestry.unknown || frame.unknown;
    ancestry.inexact = ancestry.inexact || frame.inexact;
    ancestry.parked = ancestry.parked || frame.parked;
    ancestries.push_back(ancestry);
    if (weight == 0) continue;
    losses.total += weight;
    if (ancestry.unknown) losses.unnamed += weight;
    if (ancestry.inexact) losses.inexact += weight;
    const std::string& root = recording.frames[ancestry.root].name;
    CountRoot(root, weight, losses);
    if (ancestry.parked && !root.starts_with('[')) {
      losses.broken += weight;
      losses.broken_by_reason["parked frames"] += weight;
    }
    CountCode(recording.frames[ancestry.code], weight, losses);
  }
  return losses;
}

}  // namespace

Losses CountLosses(const Recording& recording) {
  Losses losses = CountInStacks(recording, WeighStacks(recording));
  for (const recording::Process& process : recording.processes) {
    for (const auto& [reason, count] : process.dropped) losses.dropped_by_reason[reason] += count;
  }
  return losses;
}

Losses CountLostBytes(const Recording& recording, Event event) {
  std::vector<uint64_t> weights(recording.stacks.size());
  for (const auto& sample : HeapSamples(recording, event)) weights[sample.stack] += sample.weight;
  return CountInStacks(recording, weights);
}

Losses CountLostEvents(const Recording& recording, Event event) {
  std::vector<uint64_t> weights(recording.stacks.size());
  for (const auto& sample : TimedSamples(recording, event)) weights[sample.stack] += sample.weight;
  return CountInStacks(recording, weights);
}

std::string DescribeLosses(const Losses& losses, std::string (*spell)(uint64_t)) {
  std::string text;
  const auto add = [&](uint64_t count, std::string_view what, const Losses::Counts& causes = {}) {
    const std::string amount =
        spell != nullptr && count != 0 ? spell(count) : std::to_string(count);
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", amount, what);
    if (count == 0) return;
    const double share = 100 * static_cast<double>(count) / static_cast<double>(losses.total);
    text += fmt::format(" ({}%{})", share < 0.05 ? "<0.1" : fmt::format("{:.1f}", share),
                        NameCauses(causes));
  };
  add(losses.dropped, "dropped", losses.dropped_by_reason);
  add(losses.broken, "broken", losses.broken_by_reason);
  add(losses.unnamed, "unnamed");
  if (losses.truncated != 0) add(losses.truncated, "truncated");
  if (losses.without_symbols != 0) {
    add(losses.without_symbols, "without symbols", losses.without_symbols_by_file);
  }
  if (losses.unsampled != 0) add(losses.unsampled, "unsampled");
  if (losses.kernel_without_stack != 0) {
    add(losses.kernel_without_stack, "in the kernel from an unknown caller");
  }
  if (losses.inexact != 0) {
    add(losses.inexact, "with inexact inlining", {{"see --recompile", losses.inexact}});
  }
  return text;
}

}  // namespace hotwick::analysis
