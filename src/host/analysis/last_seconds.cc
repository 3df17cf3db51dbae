#include "host/analysis/last_seconds.h"

#include <algorithm>
#include <map>
#include <span>

#include "host/analysis/places.h"
#include "host/analysis/tally.h"

namespace hotwick::analysis {
namespace {

using recording::EventGroup;
using recording::EventKind;
using recording::Recording;

constexpr uint64_t kLengthNs = 5'000'000'000;

template <typename Item>
std::span<const Item> Within(const std::vector<Item>& items, TimeRange range) {
  return {std::ranges::lower_bound(items, range.from_ns, {}, &Item::time_ns),
          std::ranges::upper_bound(items, range.to_ns, {}, &Item::time_ns)};
}

void AddSamples(const Recording& recording, uint32_t process, LastSeconds& last) {
  Tally<uint32_t> stacks;
  for (const recording::CpuSample& sample : Within(recording.samples, last.range)) {
    if (recording.threads[sample.thread].process == process)
      stacks.Add(sample.stack, sample.weight);
  }
  Tally<std::pair<std::string_view, std::string_view>> methods;
  for (const auto& [stack, samples] : stacks.sums()) {
    const std::string_view leaf = recording.frames[recording.stacks[stack].frame].name;
    const recording::Frame* own = FindCaller(recording, stack).frame;
    const bool is_another =
        own != nullptr && own->kind == recording::FrameKind::kManaged && own->name != leaf;
    methods.Add({leaf, is_another ? own->name : std::string_view()}, samples);
    last.samples += samples;
  }
  auto& rows = last.running.emplace();
  for (const auto& [names, samples] : methods.sums()) {
    rows.push_back({names.first, names.second, samples});
  }
  SortDown(rows, &LastSeconds::Running::samples);
}

}  // namespace

LastSeconds SurveyLastSeconds(const Recording& recording, uint32_t process, TimeRange shown,
                              uint64_t end_ns) {
  const uint64_t from_ns = std::max(shown.from_ns, end_ns - std::min(end_ns, kLengthNs));
  LastSeconds last{.range = {std::min(from_ns, end_ns), end_ns}};
  if (recording.settings.cpu) AddSamples(recording, process, last);

  std::map<std::string_view, LastSeconds::Thrown> types;
  std::vector<LastSeconds::Collected> collections;
  for (const recording::TimedEvent& event : Within(recording.events, last.range)) {
    if (recording.threads[event.thread].process != process) continue;
    const auto text = [&](size_t slot) -> std::string_view {
      return recording.texts[event.texts.at(slot)];
    };
    if (event.kind == EventKind::kException) {
      LastSeconds::Thrown& row = types[text(0)];
      row = {text(0), row.count + event.weight, event.time_ns,
             text(1).empty() ? row.last_message : text(1)};
    } else if (event.kind == EventKind::kGc) {
      const auto [pause_ns, before, after] = event.numbers;
      collections.push_back({event.time_ns, text(2), text(1), pause_ns, before, after});
    }
  }
  if (recording.settings.groups.has(EventGroup::kExceptions)) {
    auto& rows = last.thrown.emplace();
    for (const auto& [type, row] : types) rows.push_back(row);
    SortDown(rows, &LastSeconds::Thrown::last_ns);
  }
  if (recording.settings.groups.has(EventGroup::kRuntime)) {
    last.collections.emplace(collections.rbegin(), collections.rend());
  }
  return last;
}

}  // namespace hotwick::analysis
