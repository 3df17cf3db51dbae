#include "host/analysis/labels.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "host/analysis/filter.h"
#include "host/os/text.h"

namespace hotwick::analysis {
namespace {

// `weights` go by the recording's sets.
LabelTotals Sum(const recording::Recording& recording, const std::vector<uint64_t>& weights) {
  LabelTotals totals;
  std::map<std::string_view, std::map<std::string_view, uint64_t>> sums;
  for (size_t set = 0; set < weights.size(); ++set) {
    if (weights[set] == 0) continue;
    totals.total += weights[set];
    for (const auto& [key, value] : recording.label_sets[set]) sums[key][value] += weights[set];
  }
  for (const auto& [name, values] : sums) {
    LabelTotals::Key key{name};
    for (const auto& [value, weight] : values) {
      key.values.push_back({value, weight});
      key.weight += weight;
    }
    std::ranges::stable_sort(key.values, std::greater(), &LabelTotals::Value::weight);
    totals.keys.push_back(std::move(key));
  }
  std::ranges::stable_sort(totals.keys, {}, [](const LabelTotals::Key& key) {
    return std::tuple(key.key == recording::kSpanIdLabel, key.key == recording::kTraceIdLabel,
                      ~key.weight);
  });
  return totals;
}

}  // namespace

std::vector<bool> MatchLabels(std::span<const std::string> conditions,
                              const recording::Recording& recording) {
  std::map<std::string, std::vector<std::string>> globs_by_key;
  for (const std::string& condition : conditions) {
    const size_t equals = std::min(condition.find('='), condition.size());
    globs_by_key[condition.substr(0, equals)].push_back(
        condition.substr(std::min(equals + 1, condition.size())));
  }
  std::vector<bool> passes;
  passes.reserve(recording.label_sets.size());
  for (const recording::LabelSet& labels : recording.label_sets) {
    passes.push_back(std::ranges::all_of(globs_by_key, [&](const auto& wanted) {
      const auto label = labels.find(wanted.first);
      return std::ranges::any_of(wanted.second, [&](const std::string& glob) {
        return label == labels.end() ? glob.empty() : MatchesGlob(glob, label->second);
      });
    }));
  }
  return passes;
}

LabelTotals WeighLabels(const recording::Recording& recording, Event event) {
  if (recording.label_sets.size() == 1) return {};
  std::vector<uint64_t> weights(recording.label_sets.size());
  const auto add = [&](const std::vector<recording::CpuSample>& samples) {
    for (const recording::CpuSample& sample : samples) weights[sample.labels] += sample.weight;
  };
  if (event == Event::kCpu) {
    add(recording.samples);
  } else {
    add(IsOfHeap(event) ? HeapSamples(recording, event) : TimedSamples(recording, event));
  }
  return Sum(recording, weights);
}

std::string DescribeLabels(const recording::Recording& recording) {
  constexpr size_t kKeys = 12;
  constexpr size_t kValues = 5;
  constexpr size_t kColumns = 48;
  const LabelTotals totals = Sum(recording, std::vector<uint64_t>(recording.label_sets.size(), 1));
  if (totals.keys.empty()) return "it has no labels, which a program sets through hotwick's API";
  const auto shown = [](std::string_view text) {
    return os::KeepStart(os::TerminalSafe(text), kColumns);
  };
  std::string text = "its labels are ";
  for (size_t at = 0; at < std::min(totals.keys.size(), kKeys); ++at) {
    const LabelTotals::Key& key = totals.keys[at];
    const bool is_id = key.key == recording::kTraceIdLabel || key.key == recording::kSpanIdLabel;
    const size_t count = std::min(key.values.size(), is_id ? 1 : kValues);
    text += fmt::format("{}{}=", at == 0 ? "" : "; ", shown(key.key));
    for (size_t value = 0; value < count; ++value) {
      text += fmt::format("{}{}", value == 0 ? "" : ", ", shown(key.values[value].value));
    }
    if (count < key.values.size()) text += fmt::format(" and {} more", key.values.size() - count);
  }
  if (totals.keys.size() > kKeys) text += fmt::format("; {} more keys", totals.keys.size() - kKeys);
  return text;
}

}  // namespace hotwick::analysis
