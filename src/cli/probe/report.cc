// The report's part about a probe.

#include "cli/probe/tally_text.h"
#include "cli/units.h"
#include "cli/views/event_view.h"

namespace hotwick::cli {

void ShowProbe(const EventView& view, Screen& screen) {
  constexpr size_t kRows = 20;
  std::vector<analysis::ProbeSummary> summaries = analysis::ListProbeSummaries(view.recording);
  const auto is_hit = [](const recording::TimedEvent& event) {
    return event.kind == recording::EventKind::kHit && analysis::IsSample(event);
  };
  const uint64_t hits = std::ranges::count_if(view.recording.events, is_hit);
  uint64_t unshown = 0;
  for (const analysis::ProbeSummary& summary : summaries) unshown += summary.unshown;
  screen.Heading(fmt::format("A probe kept {} in {}", Many(hits, "hit", "hits"),
                             Time(view.range.length_ns())));
  if (!summaries.empty()) screen.Gap();
  ShowSummaries(summaries, kRows, screen);
  if (hits == 0 && unshown == 0) return;
  ShowPaths(view, "Call paths of the hits", hits, is_hit, screen);
  ShowLosses(view, analysis::Event::kProbe, FormatNumber, screen);
  if (unshown != 0) {
    screen.Paragraph("Not kept", Many(unshown, "hit", "hits") + ", for the rate limit or for room");
  }
  screen.Paragraph("Values", "hotwick export FILE -f jsonl");
}

}  // namespace hotwick::cli
