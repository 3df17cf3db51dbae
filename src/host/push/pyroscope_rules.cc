#include "host/push/pyroscope_rules.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <span>
#include <utility>

#include "host/os/text.h"
#include "host/recording/process_labels.h"

namespace hotwick::push {
namespace {

using recording::kNoStack;
using recording::LabelSet;
using recording::Recording;

// The server adds up to six to a series, and an event has one.
constexpr size_t kOwnLabels = kPyroscopeLabels - 8;
constexpr size_t kMostValueBytes = 1024;

std::string LabelName(std::string_view key) {
  std::string name(key.substr(0, kMostValueBytes / 2));
  std::ranges::replace_if(
      name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  const bool is_reserved = name.starts_with("__") || name == "state" || name == "lock" ||
                           name == "thread" || name == "tid";
  const bool begins_well = !name.empty() && std::isdigit(static_cast<unsigned char>(name[0])) == 0;
  return is_reserved || !begins_well ? "label_" + name : name;
}

// What does not fit is left out.
void AddLabels(const LabelSet& labels, const LabelSet& taken, LabelSet& fitted) {
  for (const auto& [key, value] : labels) {
    if (fitted.size() + taken.size() >= kOwnLabels) return;
    std::string name = LabelName(key);
    while (taken.contains(name) || fitted.contains(name)) name.insert(0, "label_");
    fitted[name] = os::ValidUtf8(value.substr(0, kMostValueBytes / 2));
  }
}

LabelSet SeriesOf(const recording::Process& process) {
  LabelSet rest = process.labels;
  // Profiles of one series and one time count as copies, and a host's processes share their times.
  LabelSet series{{"pid", std::to_string(process.pid)}};
  for (const recording::OtelName& name : recording::kOtelNames) {
    const auto label = rest.extract(std::string(name.label));
    if (label)
      series[label.key() == recording::kServiceLabel ? "service_name" : label.key()] =
          label.mapped();
  }
  series.try_emplace("service_name", "unknown_service");
  AddLabels(rest, {}, series);
  return series;
}

void CutDeepStacks(Recording& segment) {
  std::vector<size_t> depths;
  depths.reserve(segment.stacks.size());
  for (const auto& node : segment.stacks)
    depths.push_back(node.parent == kNoStack ? 1 : depths[node.parent] + 1);
  const auto root = static_cast<uint32_t>(segment.frames.size());
  segment.frames.push_back(
      {.name = std::string(recording::kTruncatedFrame), .kind = recording::FrameKind::kMarker});
  std::map<uint32_t, uint32_t> cut;
  std::vector<uint32_t> frames;
  const auto fit = [&](uint32_t& stack) {
    if (stack == kNoStack || depths[stack] <= kPyroscopeFrames) return;
    const auto [entry, added] = cut.try_emplace(stack, kNoStack);
    if (added) {
      recording::ListFrames(segment, stack, frames);
      const std::span kept = std::span(frames).last(kPyroscopeFrames);
      kept.front() = root;
      for (const uint32_t frame : kept) {
        segment.stacks.push_back({entry->second, frame});
        entry->second = static_cast<uint32_t>(segment.stacks.size() - 1);
      }
    }
    stack = entry->second;
  };
  for (auto& sample : segment.samples) fit(sample.stack);
  for (auto& allocation : segment.allocations) fit(allocation.stack);
  for (auto& event : segment.events) fit(event.stack);
}

}  // namespace

void FitToPyroscope(Recording& segment) {
  recording::Process& process = segment.processes.front();
  process.labels = SeriesOf(process);
  for (LabelSet& labels : segment.label_sets)
    AddLabels(std::exchange(labels, {}), process.labels, labels);
  CutDeepStacks(segment);
}

}  // namespace hotwick::push
