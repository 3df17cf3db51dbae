#include <fmt/core.h>

#include "cli/units.h"
#include "cli/views/event_view.h"
#include "host/analysis/short_names.h"
#include "host/analysis/throws.h"
#include "host/os/text.h"

namespace hotwick::cli {
namespace {

using analysis::Counted;

constexpr size_t kIndent = 22;

std::string Cells(uint64_t count, const analysis::Throws& all, bool estimate = false) {
  return fmt::format("{:>6}  {:>10}  ", Percent(count, all.count),
                     (estimate ? "~" : "") + FormatNumber(count));
}

std::string Others(const std::vector<Counted>& rows) {
  return rows.size() > 1 ? fmt::format(" and {} more", FormatNumber(rows.size() - 1)) : "";
}

void ShowDetails(const EventView& view, const analysis::ThrowSite& site, bool first,
                 Screen& screen) {
  const std::string indent(kIndent, ' ');
  constexpr size_t kRoom = Screen::kColumns - kIndent - 10;
  if (!site.messages.empty() && (first || view.detail != Detail::kSummary)) {
    const std::string others = Others(site.messages);
    const std::string message = os::TerminalSafe(site.messages[0].name);
    screen.Line(fmt::format("{}\"{}\"{}", indent, os::KeepStart(message, kRoom + 8 - others.size()),
                            others));
  }
  if (!site.catchers.empty() && view.full()) {
    const std::string others = Others(site.catchers);
    screen.Line(fmt::format("{}caught in {}{}", indent,
                            analysis::FitName({site.catchers[0].name}, kRoom - others.size()),
                            others));
  }
}

void ShowTypes(const EventView& view, const analysis::Throws& throws, Screen& screen) {
  constexpr size_t kTypeRows = 6;
  ShowTable(view, " Share       Count  Types", screen);
  for (const Counted& type : First(throws.types, kTypeRows)) {
    const std::string cells = Cells(type.count, throws);
    screen.Line(cells + analysis::FitType(type.name, Screen::kColumns - cells.size()));
  }
}

std::string Rate(uint64_t count, uint64_t time_ns) {
  const double rate =
      1e9 * static_cast<double>(count) / static_cast<double>(std::max<uint64_t>(time_ns, 1));
  return rate < 100 ? fmt::format("{:.3g}", rate)
                    : FormatNumber(static_cast<uint64_t>(std::min(rate, 0x1p62)));
}

}  // namespace

void ShowThrows(const EventView& view, Screen& screen) {
  const analysis::Throws throws = analysis::SurveyThrows(view.recording);
  const uint64_t length_ns = view.range.length_ns();
  if (throws.count == 0) return screen.Heading("No exception was seen in " + Time(length_ns));
  const std::string rate =
      length_ns == 0 ? "" : fmt::format(", {}/s", Rate(throws.count, length_ns));
  screen.Heading(fmt::format("{}{}{}, of {}", Many(throws.count, "exception", "exceptions"),
                             During(length_ns), rate, Many(throws.types.size(), "type", "types")));
  ShowTable(view, " Share       Count  What was thrown, and where", screen);
  for (const analysis::ThrowSite& site : First(throws.sites, view.Rows(2, 4, 7))) {
    const bool first = &site == throws.sites.data();
    if (!first && view.Omits(site.count, throws.count)) break;
    ShowSite(view, Cells(site.count, throws, throws.samples != throws.count), site.type, site,
             screen);
    ShowDetails(view, site, first, screen);
  }
  if (view.full()) ShowTypes(view, throws, screen);
  const auto is_throw = [](const auto& event) {
    return event.kind == recording::EventKind::kException;
  };
  ShowPaths(view, "Call paths", throws.count, is_throw, screen);
  ShowLosses(view, analysis::Event::kExceptions, FormatNumber, screen);
  if (throws.samples == throws.count || view.detail == Detail::kSummary) return;
  screen.Paragraph(
      "Sampled", fmt::format("{} stand for all. Counts by type are exact, and ~ marks an estimate.",
                             Many(throws.samples, "stack", "stacks")));
}

}  // namespace hotwick::cli
