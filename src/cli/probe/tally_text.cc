#include "cli/probe/tally_text.h"

#include <algorithm>
#include <map>
#include <vector>

#include "cli/units.h"
#include "cli/views/report_parts.h"
#include "host/analysis/short_names.h"
#include "host/probe/json.h"

namespace hotwick::cli {
namespace {

using analysis::ProbeSummary;
using probe::Site;

constexpr size_t kNameColumns = 42;
constexpr size_t kMostBars = 12;
constexpr uint64_t kLeastCallsForHistogram = 5;

std::string FormatNs(std::optional<uint64_t> ns) { return ns ? Time(*ns) : "-"; }

// The lowest of 1, 2, 5, 10, 20 and so on that is above `ns`; or if `coarse`, of 1, 10, 100.
uint64_t BoundAbove(uint64_t ns, bool coarse) {
  for (uint64_t power = 1;; power *= 10) {
    for (const uint64_t step : {1, 2, 5}) {
      if (ns < step * power && (step == 1 || !coarse)) return step * power;
    }
    if (power > UINT64_MAX / 100) return UINT64_MAX / 2;
  }
}

// Counts by upper bound, without a gap.
std::map<uint64_t, uint64_t> Bars(const probe::Latency& latency, bool coarse) {
  std::map<uint64_t, uint64_t> bars;
  for (const auto& bin : latency.bins()) bars[BoundAbove(bin.ns, coarse)] += bin.count;
  const uint64_t last = bars.rbegin()->first;
  for (uint64_t bound = bars.begin()->first; bound < last; bound = BoundAbove(bound, coarse)) {
    bars.try_emplace(bound, 0);
  }
  return bars;
}

void ShowHistogram(const Site& site, Screen& screen) {
  constexpr double kColumns = 50;
  auto bars = Bars(site.latency, false);
  if (bars.size() > kMostBars) bars = Bars(site.latency, true);
  uint64_t most = 1;
  for (const auto& [bound, count] : bars) most = std::max(most, count);
  screen.Gap();
  screen.Heading(analysis::FitMember(site.name, Screen::kColumns));
  for (const auto& [bound, count] : bars) {
    const auto blocks =
        static_cast<int>(static_cast<double>(count) / static_cast<double>(most) * kColumns);
    std::string bar = count == 0 ? "" : blocks == 0 ? "  ▏" : "  ";
    for (int block = 0; block < blocks; ++block) bar += "█";
    screen.Line(fmt::format("  < {:>6} {:>14}{}", FormatNs(bound), FormatNumber(count), bar));
  }
}

void ShowTimedRows(std::span<const ProbeSummary> rows, Screen& screen) {
  constexpr std::string_view kRow = "{:>13} {:>8} {:>7} {:>7} {:>7} {:>7}  {}";
  screen.Heading(fmt::format(kRow, "calls", "errors", "p50", "p99", "max", "total", "method"));
  for (const ProbeSummary& row : rows) {
    screen.Line(fmt::format(kRow, FormatNumber(row.calls), FormatNumber(row.errors),
                            FormatNs(row.p50_ns), FormatNs(row.p99_ns), FormatNs(row.max_ns),
                            FormatNs(row.total_ns), analysis::FitMember(row.method, kNameColumns)));
  }
}

void ShowCountedRows(std::span<const ProbeSummary> rows, Screen& screen) {
  constexpr std::string_view kRow = "{:>13} {:>13}  {}";
  const std::string& probe = rows.front().probe;
  const bool of_field = probe == "watch";
  screen.Heading(fmt::format(kRow,
                             of_field         ? "accesses"
                             : probe == "log" ? "passes"
                                              : "calls",
                             probe == "inject" ? "faults" : "hits", of_field ? "field" : "method"));
  for (const ProbeSummary& row : rows) {
    screen.Line(fmt::format(kRow, FormatNumber(row.calls), FormatNumber(row.hits),
                            analysis::FitMember(row.method, Screen::kColumns - 29)));
  }
}

ProbeSummary Summarize(wire::ProbeKind kind, const Site& site) {
  return {.method = site.name,
          .probe = std::string(probe::NameOf(kind)),
          .calls = site.calls(),
          .errors = site.tally.errors,
          .hits = site.tally.taken,
          .p50_ns = site.latency.Percentile(50),
          .p99_ns = site.latency.Percentile(99),
          .max_ns = site.latency.Max(),
          .total_ns = site.latency.Total()};
}

}  // namespace

void ShowSummaries(std::vector<ProbeSummary>& summaries, size_t most_rows, Screen& screen) {
  if (summaries.empty()) return;
  std::ranges::stable_sort(summaries, std::greater(), [](const ProbeSummary& row) {
    return std::pair(row.total_ns.value_or(0), row.calls);
  });
  const size_t all = summaries.size();
  const size_t idle = std::ranges::count(summaries, 0, &ProbeSummary::calls);
  // A few that were never reached are worth their rows, as an answer in themselves.
  const size_t shown = std::min(idle <= 3 ? all : std::max<size_t>(all - idle, 1), most_rows);
  const auto show = summaries.front().probe == "trace" ? ShowTimedRows : ShowCountedRows;
  show(std::span(summaries).first(shown), screen);
  if (shown == all) return;
  screen.Line(fmt::format("{:15}… and {} more, of which {} never ran", "",
                          FormatNumber(all - shown), FormatNumber(std::min(idle, all - shown))));
}

std::string FormatTallies(wire::ProbeKind kind, std::span<const Site> sites,
                          const TallyLayout& layout) {
  std::vector<ProbeSummary> summaries;
  for (const Site& site : sites) {
    if (!site.superseded()) summaries.push_back(Summarize(kind, site));
  }
  Screen screen(layout.colour);
  ShowSummaries(summaries, layout.most_rows, screen);
  size_t left = layout.most_histograms;
  for (const ProbeSummary& row : summaries) {
    if (left == 0 || !row.total_ns || row.calls < kLeastCallsForHistogram) continue;
    ShowHistogram(*std::ranges::find(sites, row.method, &Site::name), screen);
    --left;
  }
  return screen.text();
}

}  // namespace hotwick::cli
