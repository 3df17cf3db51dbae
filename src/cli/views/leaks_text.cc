#include "cli/views/leaks_text.h"

#include <fmt/core.h>

#include "cli/units.h"
#include "cli/views/report_parts.h"
#include "host/analysis/lines.h"
#include "host/analysis/losses.h"
#include "host/analysis/short_names.h"
#include "host/os/text.h"

namespace hotwick::cli {
namespace {

using analysis::Site;
using analysis::Trend;

constexpr size_t kLeakRows = 10;
constexpr size_t kKeptRows = 3;
constexpr size_t kPartRows = 4;
constexpr size_t kPathRows = 2;
constexpr size_t kStepsAtEachEnd = 6;

std::string FitPlace(const Site& site, size_t columns) {
  std::string whole = os::TerminalSafe(DescribePlace(site));
  if (site.place == nullptr || os::Columns(whole) <= columns) return whole;
  const std::string_view method = analysis::NameWithoutLine(site.place->name);
  const std::string file = os::TerminalSafe(DescribePlace(site).substr(method.size()));
  if (os::Columns(file) > columns / 2)
    return analysis::FitName({analysis::NameWithLine(*site.place)}, columns);
  return analysis::FitName({method}, columns - os::Columns(file)) + file;
}

std::string InProcess(const HeapView& view, uint32_t process) {
  return view.has_several_processes() ? fmt::format(" in process {}", view.Pid(process)) : "";
}

void ShowPath(std::string_view start, const recording::HeapPath& path, Screen& screen) {
  std::vector<std::string> parts;
  for (size_t i = 0; i < path.steps.size(); ++i) {
    if (i > kStepsAtEachEnd && i + kStepsAtEachEnd + 1 < path.steps.size()) {
      if (i == kStepsAtEachEnd + 1) parts.emplace_back(" → …");
      continue;
    }
    const recording::PathStep& step = path.steps[i];
    parts.push_back(i == 0 ? " " + step.name : " → " + analysis::ShortField(step.name));
    if (step.repeats > 1) parts.back() += fmt::format(" (×{})", FormatNumber(step.repeats));
  }
  screen.Flow(start, parts, 4);
}

// A path with under a tenth of the bytes may be a stray sample's.
void ShowPaths(const Site& site, Screen& screen) {
  for (const analysis::HeldBy& held : First(site.paths, kPathRows)) {
    const bool first = &held == site.paths.data();
    if (!first && held.bytes < site.live.bytes / 10) break;
    const bool nearly_all = held.bytes >= site.live.bytes / 10 * 9;
    ShowPath(nearly_all ? "  held by" : fmt::format("  {} held by", FormatSize(held.bytes)),
             *held.path, screen);
  }
}

std::string DescribeTrend(const HeapView& view, const Site& site) {
  const std::string rate = FormatSize(site.growth_per_second) + "/s";
  switch (site.trend) {
    case Trend::kGrowing:
      return "growing " + rate;
    case Trend::kCapped:
      return fmt::format("grew {} until {}", rate,
                         Time(site.grew_until_ns - view.recording.settings.start_ns));
    case Trend::kSteady:
      return "dying as fast as it comes";
    case Trend::kStartUp:
      return "built at start-up";
    case Trend::kBurst:
      return "built at one time";
    default:
      return "too little to tell by";
  }
}

void ShowSite(const HeapView& view, const Site& site, Screen& screen) {
  const bool leaks = IsLeak(site.trend);
  std::vector<std::string> parts = {"   " + analysis::FitType(site.type, 70),
                                    "   allocated at " + FitPlace(site, 80)};
  if (site.via != nullptr) {
    parts.push_back(" through " + analysis::ShortField(analysis::NameWithoutLine(site.via->name)));
  }
  parts.push_back(InProcess(view, site.process));
  screen.Flow(fmt::format("{}, {}", FormatSize(leaks ? site.leaked_bytes : site.live.bytes),
                          DescribeTrend(view, site)),
              parts, 4, leaks);
  ShowPaths(site, screen);
}

void ShowLeak(const HeapView& view, const analysis::Leak& leak, Screen& screen) {
  ShowSite(view, view.memory.sites[leak.sites.front()], screen);
  uint64_t rest = leak.bytes;
  for (const uint32_t index : First(leak.sites, kPartRows + 1)) {
    const Site& part = view.memory.sites[index];
    rest -= part.leaked_bytes;
    if (index == leak.sites.front()) continue;
    const std::string start = fmt::format("  with {} of ", FormatSize(part.leaked_bytes));
    screen.Line(start + FitSite(view, part, Screen::kColumns - start.size()));
  }
  if (leak.sites.size() <= kPartRows + 1) return;
  screen.Line(fmt::format("  with {} from {}", FormatSize(rest),
                          Count(leak.sites.size() - kPartRows - 1, "more site", "more sites")));
}

std::string DescribeWhatWasSeen(const HeapView& view) {
  const analysis::Memory& memory = view.memory;
  return fmt::format(
      "{} allocated in {} ({}), of which {} is live after {}", FormatSize(memory.allocated.bytes),
      Time(view.duration_ns()), Count(memory.allocated.samples, "sample", "samples"),
      FormatSize(memory.live.bytes), Count(memory.collections, "collection", "collections"));
}

void ShowNoLeak(const HeapView& view, Screen& screen) {
  const analysis::Memory& memory = view.memory;
  if (!memory.knows_live()) {
    screen.Warning("Cannot tell",
                   "No collection ran, so nothing is known to be live, and no leak was found. "
                   "Record for longer, or under load.");
    return;
  }
  screen.Heading("No leak found.");
  screen.Line(fmt::format("The smallest that would show is about {} in this time, or {}/s.",
                          FormatSize(memory.smallest_leak),
                          FormatSize(view.PerSecond(memory.smallest_leak))));
  screen.Line("For a slower one, record for longer or lower --alloc-interval.");
}

void ShowReleased(const HeapView& view, Screen& screen) {
  const std::vector<const Site*> sites = MostReleased(view.memory.sites);
  if (sites.empty()) return;
  screen.Warning("Released",
                 fmt::format("{} of {} piled up, but was garbage by the walk. If the program had "
                             "ended by then, its main thread may have held that: choose a -d that "
                             "is shorter than its run.",
                             FormatSize(sites.front()->released_bytes),
                             FitSite(view, *sites.front(), Screen::kColumns)));
}

// These are no leaks, but they are what somebody who suspects one would ask about.
void ShowKept(const HeapView& view, Screen& screen) {
  const auto kept = Largest(view.memory.sites, [&](const Site& site) {
    const bool large = site.live.bytes >= view.memory.smallest_leak;
    return large && !IsLeak(site.trend) ? site.live.bytes : 0;
  });
  if (kept.empty()) return;
  screen.Gap();
  screen.Heading("Live, but not seen to grow");
  for (const Site* site : First(kept, kKeptRows)) ShowSite(view, *site, screen);
}

}  // namespace

std::string FitSite(const HeapView& view, const Site& site, size_t columns) {
  const std::string pid =
      view.has_several_processes() ? fmt::format(", pid {}", view.Pid(site.process)) : "";
  const size_t room = columns - std::min(columns, pid.size() + 4);
  const size_t place_columns = os::Columns(FitPlace(site, room * 2 / 3));
  const std::string type = analysis::FitType(site.type, room - place_columns);
  return type + " at " + FitPlace(site, room - os::Columns(type)) + pid;
}

std::string DescribeWalk(const HeapView& view, const recording::HeapWalk& walk) {
  const std::string pause =
      fmt::format("paused process {} for {}", view.Pid(walk.process), Time(walk.pause_ns));
  if (walk.problem.empty()) {
    return fmt::format("the heap walk {}, and found {} in {} objects", pause,
                       FormatSize(walk.bytes), FormatNumber(walk.objects));
  }
  return fmt::format("the heap walk {}gave no paths{}: {}",
                     walk.pause_ns == 0 ? "" : pause + " but ",
                     walk.pause_ns == 0 ? InProcess(view, walk.process) : "", walk.problem);
}

void ShowLeaks(const HeapView& view, size_t rows, Screen& screen) {
  const std::vector<analysis::Leak>& leaks = view.memory.leaks;
  if (leaks.empty()) ShowNoLeak(view, screen);
  for (const analysis::Leak& leak : First(leaks, rows)) ShowLeak(view, leak, screen);
  if (leaks.size() <= rows) return;
  screen.Line(fmt::format("({}; --json has all)",
                          Count(leaks.size() - rows, "smaller leak", "smaller leaks")));
}

void ShowLiveCaveats(const HeapView& view, Screen& screen) {
  const analysis::Memory& memory = view.memory;
  for (const recording::HeapWalk* walk : memory.walks) {
    if (walk->problem.empty()) {
      screen.Paragraph("Pause", DescribeWalk(view, *walk));
    } else {
      screen.Warning("Warning", DescribeWalk(view, *walk));
    }
  }
  ShowReleased(view, screen);
  if (!memory.has_paths && memory.live.samples != 0) {
    screen.Paragraph("Less sure",
                     "Without a heap walk, garbage in the old generation counts as live until that "
                     "is collected, so a cache or a queue can look like a leak. `hotwick leaks` "
                     "with paths tells them apart.");
  }
  if (memory.thinned_samples == 0) return;
  screen.Paragraph("Thinned", fmt::format("{} left the sample while alive; each that stayed stands "
                                          "for at least {}.",
                                          Count(memory.thinned_samples, "object", "objects"),
                                          FormatSize(memory.least_weight)));
}

std::string FormatLeaks(const HeapView& view, bool colour) {
  Screen screen(colour);
  ShowLeaks(view, kLeakRows, screen);
  if (view.memory.leaks.empty()) ShowKept(view, screen);
  screen.Gap();
  for (const recording::Process& process : First(view.recording.processes, 4)) {
    ShowProcess(process, screen);
  }
  screen.Paragraph("Seen", DescribeWhatWasSeen(view));
  ShowLiveCaveats(view, screen);
  ShowNotes(view.recording, screen);
  const auto losses = analysis::CountLostBytes(view.recording, analysis::Event::kAlloc);
  screen.List("Lost", analysis::DescribeLosses(losses, FormatSize));
  return screen.text();
}

}  // namespace hotwick::cli
