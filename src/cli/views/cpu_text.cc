#include "cli/views/cpu_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <vector>

#include "cli/views/report_parts.h"
#include "host/analysis/overview.h"
#include "host/analysis/short_names.h"
#include "host/recording/imported.h"

namespace hotwick::cli {
namespace {

using recording::Process;

constexpr size_t kMethodRows = 10;
constexpr size_t kPathRows = 12;
constexpr size_t kThreadRows = 5;
constexpr size_t kProcessRows = 4;
constexpr size_t kSummaryMethodRows = 6;

class Sections {
 public:
  Sections(const recording::Recording& recording, size_t path_rows, Screen& screen)
      : recording_(recording),
        overview_(analysis::Survey(recording, path_rows)),
        screen_(screen),
        several_(recording.processes.size() > 1) {}

  bool has_samples() const { return overview_.total != 0; }

  void Totals(analysis::TimeRange range) {
    const recording::Settings& settings = recording_.settings;
    if (settings.interval_ns == 0) {
      return screen_.Heading(Count(overview_.total, "sample", "samples") +
                             ", of no known interval");
    }
    const auto is_thread = [&](const auto& row) { return recording_.threads[row.index].tid != 0; };
    const auto threads =
        std::count_if(overview_.threads.begin(), overview_.threads.end(), is_thread);
    screen_.Heading(fmt::format(
        "{} at {}: {} of CPU{}{}{}", Count(overview_.total, "sample", "samples"),
        Time(settings.interval_ns), Time(overview_.total * settings.interval_ns),
        During(range.length_ns()),
        threads == 0 && has_samples() ? "" : ", on " + Count(threads, "thread", "threads"),
        several_ ? fmt::format(" of {} processes", recording_.processes.size()) : ""));
  }

  void OnlyProcess() {
    if (recording_.processes.size() == 1 &&
        (recording_.processes[0].pid != 0 || recording_.summed)) {
      ShowProcess(recording_.processes[0], screen_);
    }
  }

  void Kinds() {
    constexpr std::array<std::string_view, 5> kNames = {"managed", "native", "runtime", "kernel",
                                                        "not known"};
    std::string text;
    for (size_t kind = 0; kind < kNames.size(); ++kind) {
      if (overview_.self_by_kind[kind] == 0) continue;
      text += fmt::format("{}{} {}", text.empty() ? "" : ", ", Share(overview_.self_by_kind[kind]),
                          kNames[kind]);
    }
    screen_.Paragraph("Code", text);
  }

  void Methods(size_t rows) {
    screen_.Heading(fmt::format("  Self   Total  {}Hottest methods", Pid("Pid")));
    for (const auto& row : First(overview_.methods, rows)) {
      if (row.self == 0) break;
      const std::string start =
          fmt::format("{:>6}  {:>6}  {}", Share(row.self), Share(row.total), Pid(row.pid));
      screen_.Line(start + analysis::FitName(row.method, Screen::kColumns - start.size()));
    }
  }

  void Paths() {
    screen_.Heading(fmt::format(" Total  {}Hottest call paths", Pid("Pid")));
    for (const auto& row : overview_.paths) {
      const std::string start = fmt::format("{:>6}  {}{}", Share(row.total), Pid(row.pid),
                                            std::string(row.level * 2, ' '));
      screen_.Line(start + analysis::FitPath(std::span(row.methods).subspan(row.inherited),
                                             Screen::kColumns - start.size()));
    }
  }

  void Threads() {
    screen_.Heading(fmt::format(" Total  {}{:>7}  Threads", Pid("Pid"), "Tid"));
    for (const auto [index, total] : First(overview_.threads, kThreadRows)) {
      const recording::Thread& thread = recording_.threads[index];
      screen_.Line(fmt::format("{:>6}  {}{:>7}  {}", Share(total),
                               Pid(recording_.processes[thread.process].pid),
                               thread.tid == 0 ? "-" : std::to_string(thread.tid), thread.name));
    }
    Rest(overview_.threads, kThreadRows, Pid("") + std::string(9, ' '));
  }

  void Processes() {
    if (!several_) return;
    screen_.Gap();
    screen_.Heading(fmt::format(" Total  {}Processes", Pid("Pid")));
    for (const auto [index, total] : First(overview_.processes, kProcessRows)) {
      const Process& process = recording_.processes[index];
      const std::string start = fmt::format("{:>6}  {}", Share(total), Pid(process.pid));
      screen_.Line(start + DescribeProcess(process, Screen::kColumns - start.size()));
    }
    Rest(overview_.processes, kProcessRows, Pid(""));
  }

  void Caveats() {
    if (!has_samples()) {
      screen_.Warning("Warning", "No samples. A thread is sampled only while it uses the CPU.");
    } else if (overview_.too_few_samples) {
      const double margin = 98 / std::sqrt(static_cast<double>(overview_.draws));
      screen_.Warning("Warning", fmt::format("Too few samples to tell: a share may be {:.0f} "
                                             "points off. {}",
                                             margin, recording::HowToSampleMore(recording_, "-i")));
    }
    screen_.List("Lost", analysis::DescribeLosses(overview_.losses));
  }

 private:
  std::string Share(uint64_t weight) const { return Percent(weight, overview_.total); }

  template <typename T>
  std::string Pid(const T& pid) const {
    return several_ ? fmt::format("{:>7}  ", pid) : "";
  }

  void Rest(const std::vector<analysis::Overview::Weighed>& rows, size_t shown,
            const std::string& indent) {
    if (rows.size() <= shown) return;
    uint64_t total = 0;
    for (const auto& row : std::span(rows).subspan(shown)) total += row.total;
    screen_.Line(fmt::format("{:>6}  {}({} more)", Share(total), indent, rows.size() - shown));
  }

  const recording::Recording& recording_;
  analysis::Overview overview_;
  Screen& screen_;
  bool several_;  // Processes.
};

}  // namespace

void ShowCpu(const recording::Recording& recording, const ReportStyle& style, Screen& screen) {
  Sections sections(recording, kPathRows, screen);
  sections.Totals(analysis::RangeOf(recording, style.filter));
  sections.OnlyProcess();
  if (!style.filters.empty()) screen.Paragraph("Only", style.filters);
  if (sections.has_samples()) {
    sections.Kinds();
    screen.Gap();
    sections.Methods(kMethodRows);
    screen.Gap();
    sections.Paths();
    screen.Gap();
    sections.Threads();
  }
  sections.Processes();
  screen.Gap();
  ShowNotes(recording, screen);
  sections.Caveats();
}

void ShowCpuBriefly(const recording::Recording& recording, const ReportStyle& style,
                    Screen& screen) {
  Sections sections(recording, 0, screen);
  sections.Totals(analysis::RangeOf(recording, style.filter));
  sections.OnlyProcess();
  if (sections.has_samples()) sections.Methods(kSummaryMethodRows);
  ShowNotes(recording, screen);
  sections.Caveats();
}

void ShowCpuAmongOthers(const EventView& view, Screen& screen) {
  Sections sections(view.recording, 0, screen);
  sections.Totals(view.range);
  if (sections.has_samples()) sections.Methods(view.Rows(3, 6, 6));
  sections.Caveats();
}

}  // namespace hotwick::cli
