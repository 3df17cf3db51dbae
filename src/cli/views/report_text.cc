#include "cli/views/report_text.h"

#include <algorithm>
#include <array>
#include <vector>

#include "cli/views/cpu_text.h"
#include "cli/views/event_view.h"
#include "cli/views/findings_view.h"
#include "cli/views/labels_view.h"
#include "cli/views/memory_text.h"
#include "cli/views/postmortem_text.h"
#include "cli/views/report_parts.h"
#include "cli/views/screen.h"

namespace hotwick::cli {
namespace {

void ShowWithHeap(const recording::Recording& recording, const ReportStyle& style, Detail detail,
                  Screen& screen) {
  const analysis::EventSet events = analysis::ChooseEvents(recording.settings, style.events);
  const analysis::Memory memory = analysis::SurveyMemory(recording, style.filter, kPlotColumns);
  if (!style.filters.empty()) screen.Paragraph("Only", style.filters);
  if (events.cpu) {
    ShowCpuBriefly(recording, style, screen);
    screen.Gap();
  }
  const bool several = events.cpu || (events.alloc && events.live);
  ShowMemory({recording, memory}, events, several ? std::min(detail, Detail::kBrief) : detail,
             screen);
}

void ShowHowToSeeMore(const recording::Recording& recording, analysis::EventSet events,
                      Screen& screen) {
  std::string names;
  for (const analysis::Event event : analysis::RecordedEvents(recording.settings)) {
    if (events.has(event)) names.append(names.empty() ? "" : "|").append(NameOf(event));
  }
  screen.Paragraph(
      "More", (recording.summed ? "hotwick fleet report -e " : "hotwick report FILE -e ") + names);
}

// The more events share the screen, the less each shows.
void ShowWithEvents(const recording::Recording& recording, const ReportStyle& style, Detail detail,
                    Screen& screen) {
  const analysis::EventSet events = analysis::ChooseEvents(recording.settings, style.events);
  // The view of locks has their holders in it.
  const bool holders = events.lock_holders && !style.events.empty();
  const auto parts =
      std::ranges::count(std::array{events.cpu, events.wall, events.locks, holders,
                                    events.exceptions, events.runtime, events.heap()},
                         true);
  const bool crowded = parts > 3;
  if (parts > 1) detail = std::min(detail, crowded ? Detail::kSummary : Detail::kBrief);
  const EventView view{recording, analysis::RangeOf(recording, style.filter), detail, style.idle};
  ShowProcesses(recording, screen);
  if (!style.filters.empty()) screen.Paragraph("Only", style.filters);
  const auto part = [&](bool wanted, const auto& show) {
    if (!wanted) return;
    screen.Gap();
    show(view, screen);
  };
  if (events.locks || events.lock_holders) ShowDeadlocks(view, screen);
  part(events.cpu, ShowCpuAmongOthers);
  part(events.wall, ShowWall);
  part(events.locks, ShowLocks);
  part(holders, ShowHolders);
  part(events.exceptions, ShowThrows);
  part(events.runtime, ShowTimelines);
  part(events.probe, ShowProbe);
  part(events.heap(), [&](const EventView&, Screen&) {
    const analysis::Memory memory = analysis::SurveyMemory(recording, style.filter, kPlotColumns);
    if (crowded) return ShowMemoryDigest({recording, memory}, events, screen);
    ShowMemory({recording, memory}, {true, events.alloc, events.live}, Detail::kSummary, screen);
  });
  if (parts > 1) screen.Gap();
  ShowNotes(recording, screen);
  if (parts > 1) ShowHowToSeeMore(recording, events, screen);
}

PostmortemDetail DetailOfPostmortem(const ReportStyle& style, analysis::EventSet events,
                                    Detail detail) {
  if (!events.crash) return PostmortemDetail::kHeadlines;
  if (!style.events.empty()) return PostmortemDetail::kAll;
  return detail == Detail::kFull ? PostmortemDetail::kScreen : PostmortemDetail::kSummary;
}

std::string Format(const recording::Recording& recording, const ReportStyle& style, Detail detail) {
  analysis::EventSet events = analysis::ChooseEvents(recording.settings, style.events);
  Screen screen(style.colour);
  const analysis::Postmortem postmortem = analysis::SurveyPostmortem(recording, style.filter);
  const PostmortemDetail lead = DetailOfPostmortem(style, events, detail);
  ShowPostmortem(recording, postmortem, lead, screen);
  if (style.events == std::vector{analysis::Event::kCrash}) {
    if (postmortem.crashes.empty() && postmortem.exhaustions.empty()) {
      screen.Line("No process crashed or ran out of memory in this.");
    }
    ShowNotes(recording, screen);
    return screen.text();
  }
  const bool is_crowded =
      lead == PostmortemDetail::kScreen &&
      static_cast<size_t>(std::ranges::count(screen.text(), '\n')) > Screen::kRows / 2;
  if (is_crowded) detail = Detail::kSummary;
  // What they would say of a crash is above.
  events.crash = false;
  std::vector<analysis::Finding> findings = analysis::FindFindings(recording, style.filter, events);
  if (!postmortem.exhaustions.empty()) {
    std::erase_if(findings, [](const auto& finding) { return finding.rule == "exhausted"; });
  }
  ShowFindings(recording, findings, screen);
  if (is_crowded && events.cpu && analysis::RecordedEvents(recording.settings).size() > 2) {
    ShowCpuBriefly(recording, style, screen);
    ShowHowToSeeMore(recording, events, screen);
  } else if (events.timed()) {
    ShowWithEvents(recording, style, detail, screen);
  } else if (events.heap()) {
    ShowWithHeap(recording, style, detail, screen);
  } else if (detail == Detail::kFull) {
    ShowCpu(recording, style, screen);
  } else {
    ShowCpuBriefly(recording, style, screen);
  }
  ShowLabels(recording, events, screen);
  if (lead != PostmortemDetail::kAll) screen.Squeeze();
  return screen.text();
}

}  // namespace

std::string FormatReport(const recording::Recording& recording, const ReportStyle& style) {
  return Format(recording, style, Detail::kFull);
}

std::string FormatSummary(const recording::Recording& recording) {
  return Format(recording, {}, Detail::kSummary);
}

}  // namespace hotwick::cli
