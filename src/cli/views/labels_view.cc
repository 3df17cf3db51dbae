#include "cli/views/labels_view.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "cli/views/json_parts.h"
#include "cli/views/report_parts.h"
#include "host/analysis/labels.h"
#include "host/os/text.h"

namespace hotwick::cli {
namespace {

using analysis::Event;
using analysis::LabelTotals;

constexpr size_t kKeyRows = 6;
constexpr size_t kKeyColumns = 32;
constexpr size_t kValueColumns = 40;

std::pair<Event, LabelTotals> Weigh(const recording::Recording& recording,
                                    analysis::EventSet events) {
  using enum Event;
  for (const Event event :
       {kCpu, kLive, kAlloc, kWall, kLocks, kLockHolders, kExceptions, kProbe}) {
    LabelTotals totals = events.has(event) ? WeighLabels(recording, event) : LabelTotals{};
    if (!totals.keys.empty()) return {event, std::move(totals)};
  }
  return {};
}

std::string Shown(std::string_view text, size_t columns) {
  return os::KeepStart(os::TerminalSafe(text), columns);
}

// As many as fit.
std::string ListValues(const LabelTotals::Key& key, uint64_t total, size_t columns) {
  std::string text;
  for (size_t at = 0; at < key.values.size(); ++at) {
    const std::string item =
        fmt::format("{}{} {}", at == 0 ? "" : ", ", Percent(key.values[at].weight, total),
                    Shown(key.values[at].value, kValueColumns));
    const std::string rest = fmt::format(", {} more", key.values.size() - at);
    const size_t reserved = at + 1 == key.values.size() ? 0 : rest.size();
    if (at != 0 && os::Columns(text + item) + reserved > columns) return text + rest;
    text += item;
  }
  return text;
}

}  // namespace

Status CheckLabelConditions(const std::vector<std::string>& conditions) {
  for (const std::string& condition : conditions) {
    if (condition.find('=') != std::string::npos && !condition.starts_with('=')) continue;
    return Fail("--label '{}' is not KEY=GLOB, as 'endpoint=/cart*' is", condition);
  }
  return {};
}

void ShowLabels(const recording::Recording& recording, analysis::EventSet events, Screen& screen) {
  const auto [event, totals] = Weigh(recording, events);
  if (totals.keys.empty()) return;
  size_t width = 0;
  for (const LabelTotals::Key& key : First(totals.keys, kKeyRows)) {
    width = std::max(width, os::Columns(Shown(key.key, kKeyColumns)));
  }
  screen.Gap();
  screen.Heading(fmt::format(" Total  Labels of {}, for --label KEY=GLOB", NameOf(event)));
  for (const LabelTotals::Key& key : First(totals.keys, kKeyRows)) {
    const std::string name = Shown(key.key, kKeyColumns);
    const std::string start = fmt::format("{:>6}  {}{}", Percent(key.weight, totals.total), name,
                                          std::string(width - os::Columns(name) + 2, ' '));
    screen.Line(start + ListValues(key, totals.total, Screen::kColumns - os::Columns(start)));
  }
  if (totals.keys.size() > kKeyRows) {
    screen.Line(fmt::format("        ({} more)", totals.keys.size() - kKeyRows));
  }
}

std::string SpellLabels(const recording::Recording& recording, analysis::EventSet events,
                        size_t row_limit) {
  const auto [event, totals] = Weigh(recording, events);
  if (totals.keys.empty()) return "";
  const auto spell_value = [](const LabelTotals::Value& value) {
    return fmt::format(R"({{"value":{},"total":{}}})", os::JsonString(value.value), value.weight);
  };
  const auto spell_key = [&](const LabelTotals::Key& key) {
    return fmt::format(R"({{"key":{},"total":{},"values":[{}]}})", os::JsonString(key.key),
                       key.weight, Join(key.values, spell_value, row_limit));
  };
  return fmt::format(R"(,"labels":{{"event":"{}","total":{},"keys":[{}]}})", NameOf(event),
                     totals.total, Join(totals.keys, spell_key, row_limit));
}

}  // namespace hotwick::cli
