#include <fmt/core.h>

#include <initializer_list>

#include "cli/units.h"
#include "cli/views/event_view.h"
#include "host/analysis/timeline.h"

namespace hotwick::cli {
namespace {

using analysis::Counter;
using analysis::SpanGroup;
using recording::EventKind;

std::string Cores(uint64_t ns_a_second) {
  return fmt::format("{:.2f}", static_cast<double>(ns_a_second) / 1e9);
}

std::string TimeASecond(uint64_t ns_a_second) { return Time(ns_a_second) + "/s"; }

struct CounterStyle {
  std::string_view name;
  std::string_view label;
  std::string (*spell)(uint64_t);
  Detail least_detail;
};

constexpr auto kCounterStyles = std::to_array<CounterStyle>({
    {"cpu_ns", "Cores used", Cores, Detail::kSummary},
    {"throttled_ns", "Throttled", TimeASecond, Detail::kBrief},
    {"rss_bytes", "Resident", FormatSize, Detail::kFull},
    {"heap_limit_bytes", "Heap limit", FormatSize, Detail::kFull},
    {"heap_committed_bytes", "Heap committed", FormatSize, Detail::kFull},
    {"heap_bytes", "Heap in use", FormatSize, Detail::kSummary},
    {"threads", "Threads", FormatNumber, Detail::kFull},
    {"pool_threads", "Pool's threads", FormatNumber, Detail::kFull},
    {"pool_queue", "Pool's queue", FormatNumber, Detail::kSummary},
});

// The highest reading in each column. A rate covers the time before it, and a level the time after.
std::vector<uint64_t> Columns(const Counter& counter, analysis::TimeRange range) {
  std::vector<uint64_t> values;
  auto next = counter.readings.begin();
  for (size_t column = 1; column <= kPlotColumns; ++column) {
    const uint64_t until_ns = column == kPlotColumns
                                  ? UINT64_MAX
                                  : range.from_ns + range.length_ns() / kPlotColumns * column;
    const auto first = next;
    while (next != counter.readings.end() && next->time_ns < until_ns) ++next;
    if (first != next) {
      values.push_back(std::ranges::max_element(first, next, {}, &analysis::Reading::value)->value);
    } else {
      const bool ahead = counter.is_rate || next == counter.readings.begin();
      values.push_back((ahead && next != counter.readings.end() ? next : next - 1)->value);
    }
  }
  return values;
}

class Sections {
 public:
  Sections(const EventView& view, const analysis::Timeline& timeline, Screen& screen)
      : view_(view), timeline_(timeline), screen_(screen) {}

  void Totals() {
    const analysis::Spans& collections = timeline_.collections;
    std::string text = fmt::format("The runtime{}{} in {}: {}", view_.InProcess(timeline_.process),
                                   view_.InProcess(timeline_.process).empty() ? "" : ",",
                                   Time(view_.range.length_ns()),
                                   Many(collections.count, "collection", "collections"));
    if (collections.pause_ns != 0) text += " paused it for " + DescribePauses(collections);
    screen_.Heading(text);
    // In brief, only where the collections' are not most of them.
    if (timeline_.pauses.pause_ns <= (view_.full() ? 0 : 2 * collections.pause_ns)) return;
    screen_.Paragraph("All pauses", fmt::format("{} for {}", FormatNumber(timeline_.pauses.count),
                                                DescribePauses(timeline_.pauses)));
  }

  void Collections() {
    const auto groups = First(timeline_.collections.groups, view_.Rows(0, 2, 6));
    if (groups.empty()) return;
    std::string collectors;
    for (const auto& [name, count] : First(timeline_.collectors, 3)) {
      collectors.append(collectors.empty() ? " (" : ", ").append(name);
    }
    if (!collectors.empty()) collectors += ')';
    ShowTable(view_, "   Count  Paused  Longest    Took    Freed  Collections" + collectors,
              screen_);
    for (const SpanGroup& group : groups) {
      screen_.Line(fmt::format("{}{:>6}  {:>7}  {}{}{}", Cells(group), Time(group.duration_ns),
                               group.bytes == 0 ? "-" : FormatSize(group.bytes), group.name,
                               group.name.empty() || group.cause.empty() ? "" : ": ", group.cause));
    }
  }

  void Pauses() {
    const auto groups = First(timeline_.pauses.groups, view_.Rows(0, 0, 6));
    if (!groups.empty()) ShowTable(view_, "   Count  Paused  Longest  Pauses", screen_);
    for (const SpanGroup& group : groups) screen_.Line(Cells(group).append(group.name));
  }

  void Counters() {
    if (view_.full() && !timeline_.counters.empty()) screen_.Gap();
    for (const CounterStyle& style : kCounterStyles) {
      const Counter* counter = timeline_.FindCounter(style.name);
      if (counter == nullptr || counter->most == 0 || view_.detail < style.least_detail) continue;
      std::string range = style.spell(counter->least);
      if (const std::string most = style.spell(counter->most); most != range) {
        range += fmt::format(" to {}, mean {}", most, style.spell(counter->mean));
      }
      screen_.Line(
          fmt::format("{:<15} {}  {}", style.label, Plot(Columns(*counter, view_.range)), range));
    }
  }

  void Activity() {
    if (view_.detail == Detail::kBrief) Compilations();
    if (!view_.full()) return;
    screen_.Gap();
    Stages();
    Compilations();
    Counts("Code", {{EventKind::kCodeUnload, "unloaded"},
                    {EventKind::kRejit, "compiled again"},
                    {EventKind::kStub, Words(EventKind::kStub, "stub", "stubs")},
                    {EventKind::kNativeBind, Words(EventKind::kNativeBind, "native method bound",
                                                   "native methods bound")}});
    Counts("Classes", {{EventKind::kClassLoad, "loaded"},
                       {EventKind::kClassPrepare, "prepared"},
                       {EventKind::kClassUnload, "unloaded"}});
    Counts("Assemblies",
           {{EventKind::kAssemblyLoad, "loaded"}, {EventKind::kAssemblyUnload, "unloaded"}});
    Counts("Threads", {{EventKind::kThreadStart, "started"},
                       {EventKind::kThreadEnd, "ended"},
                       {EventKind::kThreadRename, "renamed"}});
  }

  void Caveats() {
    const auto& texts = view_.recording.texts;
    for (const recording::TimedEvent* event : First(timeline_.exhausted, 2)) {
      screen_.Warning("Exhausted",
                      fmt::format("{} at {}{}{}", texts[event->texts[0]], Offset(event->time_ns),
                                  event->texts[1] == 0 ? "" : ": ", texts[event->texts[1]]));
    }
    if (const Counter* held = timeline_.FindCounter("throttled_ns");
        held != nullptr && held->total != 0) {
      screen_.Warning("Throttled", fmt::format("Its cgroup was held for {} by its CPU limit.",
                                               Time(held->total)));
    }
    std::string lost;
    for (const auto& [type, count] : timeline_.lost) {
      lost += fmt::format("{}{} {}", lost.empty() ? "" : ", ", FormatNumber(count), type);
    }
    if (view_.full() || !lost.empty()) screen_.List("Lost", lost.empty() ? "0 dropped" : lost);
  }

 private:
  // As --from and --to take it.
  std::string Offset(uint64_t time_ns) const {
    const uint64_t start_ns = view_.recording.settings.start_ns;
    return fmt::format("{:.2f}s",
                       static_cast<double>(std::max(time_ns, start_ns) - start_ns) / 1e9);
  }

  std::string DescribePauses(const analysis::Spans& spans) const {
    return fmt::format("{} ({}), at most {} at {}", Time(spans.pause_ns),
                       Percent(spans.pause_ns, view_.range.length_ns()),
                       Time(spans.longest_pause_ns), Offset(spans.longest_pause_at_ns));
  }

  static std::string Cells(const SpanGroup& group) {
    const auto time = [](uint64_t ns) { return ns == 0 ? "-" : Time(ns); };
    return fmt::format("{:>8}  {:>6}  {:>7}  ", FormatNumber(group.count), time(group.pause_ns),
                       time(group.longest_pause_ns));
  }

  void Stages() {
    std::string text;
    for (const recording::TimedEvent* stage : First(timeline_.stages, 3)) {
      const std::string_view verb = stage->kind == EventKind::kVmStart  ? "started"
                                    : stage->kind == EventKind::kVmInit ? "initialised"
                                                                        : "shut down";
      text += fmt::format("{}{} at {}", text.empty() ? "" : ", ", verb, Offset(stage->time_ns));
    }
    if (!text.empty()) screen_.List("VM", text);
  }

  void Compilations() {
    const analysis::SpanGroups& all = timeline_.compilations;
    if (all.count == 0) return;
    std::string text = Many(all.count, "method", "methods");
    if (all.bytes != 0) text += " to " + FormatSize(all.bytes);
    if (all.duration_ns != 0) text += " in " + Time(all.duration_ns);
    std::string tiers;
    for (const SpanGroup& tier : First(all.groups, 6)) {
      if (tier.name.empty()) continue;
      tiers +=
          fmt::format("{}{} {}", tiers.empty() ? ": " : ", ", FormatNumber(tier.count), tier.name);
    }
    screen_.List("Compiled", text + tiers);
  }

  std::string_view Words(EventKind kind, std::string_view one, std::string_view many) const {
    return timeline_.CountOf(kind) == 1 ? one : many;
  }

  void Counts(std::string_view label,
              std::initializer_list<std::pair<EventKind, std::string_view>> kinds) {
    std::string text;
    for (const auto& [kind, words] : kinds) {
      if (timeline_.CountOf(kind) == 0) continue;
      text += fmt::format("{}{} {}", text.empty() ? "" : ", ",
                          FormatNumber(timeline_.CountOf(kind)), words);
    }
    if (!text.empty()) screen_.List(label, text);
  }

  const EventView& view_;
  const analysis::Timeline& timeline_;
  Screen& screen_;
};

}  // namespace

void ShowTimelines(const EventView& view, Screen& screen) {
  constexpr size_t kProcessRows = 4;
  const std::vector<analysis::Timeline> timelines = analysis::SurveyTimelines(view.recording);
  if (timelines.empty()) {
    screen.Heading("No event of the runtime was seen in " + Time(view.range.length_ns()));
  }
  for (const analysis::Timeline& timeline : First(timelines, kProcessRows)) {
    if (&timeline != timelines.data()) screen.Gap();
    Sections sections(view, timeline, screen);
    sections.Totals();
    sections.Collections();
    sections.Pauses();
    sections.Counters();
    sections.Activity();
    sections.Caveats();
  }
  if (timelines.size() <= kProcessRows) return;
  screen.Line(fmt::format("({} more; --pid chooses one)", timelines.size() - kProcessRows));
}

}  // namespace hotwick::cli
