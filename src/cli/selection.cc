#include "cli/selection.h"

#include <algorithm>
#include <cstdlib>

#include "cli/events.h"
#include "cli/labels_view.h"
#include "cli/native_lines.h"
#include "cli/progress.h"
#include "cli/units.h"
#include "host/analysis/exhaustion.h"
#include "host/analysis/labels.h"
#include "host/import/import.h"
#include "host/recording/imported.h"
#include "host/recording/untimed.h"

namespace hotwick::cli {
namespace {

using analysis::Event;

Status CheckRecorded(const std::vector<Event>& wanted, const std::string& path,
                     const recording::Recording& recording) {
  const std::vector<Event> recorded = analysis::RecordedEvents(recording.settings);
  std::string names;
  for (const Event event : recorded) names.append(names.empty() ? "" : ",").append(NameOf(event));
  for (const Event event : wanted) {
    if (std::ranges::count(recorded, event) != 0 || event == Event::kCrash) continue;
    if (event == Event::kProbe)
      return Fail("{} is not a probe's recording: it has {}", path, names);
    if (recording::IsImported(recording)) {
      return Fail("{} has no {} events, only {}: choose those", path, NameOf(event), names);
    }
    return Fail("{0} has no {1} events, only {2}: choose those, or record again with -e {1}", path,
                NameOf(event), names);
  }
  return {};
}

// Of any event if none is wanted.
bool HasSamples(const recording::Recording& recording, const std::vector<Event>& wanted) {
  const analysis::EventSet events = analysis::ChooseEvents(recording.settings, wanted);
  // No glob removes the runtime's counters, so they would hide a mistyped one.
  const bool only_runtime = wanted == std::vector{Event::kRuntime};
  const auto counts = [&](const recording::TimedEvent& event) {
    return events.has(analysis::EventOf(event.kind)) && (only_runtime || analysis::IsSample(event));
  };
  return (events.cpu && !recording.samples.empty()) ||
         (events.heap() && !recording.allocations.empty()) ||
         std::ranges::any_of(recording.events, counts);
}

}  // namespace

void Selection::Declare(Options& options) {
  options.AddText("FILE", path_, "FILE",
                  "A .wick recording, JFR, .nettrace, pprof or collapsed text");
  DeclareFilters(options);
}

Selection Selection::Of(const std::string& path) const {
  Selection selection = *this;
  selection.path_ = path;
  return selection;
}

void Selection::DeclareFilters(Options& options) {
  options.AddText("-e,--event", event_, "EVENTS",
                  "A comma list of cpu, wall, alloc, live, locks, lock-holders, exceptions, "
                  "runtime, probe and crash");
  options.AddDuration("--from", from_, "Skip samples before this offset from the start");
  options.AddDuration("--to", to_, "Skip samples from this offset on");
  options.AddNumber("--pid", pid_, 1, INT32_MAX, "Keep only this process");
  options.AddTexts("--thread", globs_.threads, "GLOB",
                   "Keep threads whose name or id matches (repeatable)");
  options.AddTexts("--label", globs_.labels, "KEY=GLOB", kLabelHelp);
  options.AddTexts("--include", globs_.include, "GLOB",
                   "Keep stacks with a frame that matches (repeatable)");
  options.AddTexts("--exclude", globs_.exclude, "GLOB",
                   "Skip stacks with a frame that matches (repeatable)");
  options.AddFlag("--lines", lines_, "Tell the lines of a method apart, as in Cart.total:42");
  options.AddFlag("--debuginfod", debuginfod_,
                  "With --lines, download missing debug files from DEBUGINFOD_URLS");
}

Status Selection::Check() const {
  if (const auto events = ParseEvents(event_); !event_.empty() && !events) return events.error();
  if (to_ && *to_ <= from_.value_or(std::chrono::nanoseconds(0))) {
    return Fail("--to must be later than --from: both are offsets from the recording's start");
  }
  if (debuginfod_ && !lines_) return Fail("--debuginfod finds lines of native code: add --lines");
  const char* servers = std::getenv("DEBUGINFOD_URLS");
  if (debuginfod_ && (servers == nullptr || *servers == '\0')) {
    return Fail("--debuginfod has no server to ask: set DEBUGINFOD_URLS");
  }
  return CheckLabelConditions(globs_.labels);
}

std::vector<analysis::Event> Selection::Events() const {
  const auto events = ParseEvents(event_);
  return events && !events->all ? events->named : std::vector<analysis::Event>();
}

analysis::Filter Selection::MakeFilter() const {
  analysis::Filter filter = globs_;
  if (from_) filter.from_ns = from_->count();
  if (to_) filter.to_ns = to_->count();
  if (pid_) filter.pid = static_cast<uint32_t>(*pid_);
  return filter;
}

Result<recording::Recording> Selection::Load(bool follow_holders) const {
  ShowProgress("reading " + path_);
  Result<recording::Recording> recording = imports::ReadProfile(path_);
  if (!recording) return recording;
  ShowProgress("analysing");
  if (recording->integrity != recording::Integrity::kComplete) {
    Tell(fmt::format("warning: {}; using the part that could be read", recording->problem));
  }
  if (const Status recorded = CheckRecorded(Events(), path_, *recording); !recorded) {
    return recorded.error();
  }
  if ((from_ || to_) && !recording::HasTimes(*recording)) {
    return Fail("{} has sums, and no times: leave out --from and --to", path_);
  }
  analysis::AddSitesAtExhaustion(*recording);
  const bool had_samples = HasSamples(*recording, Events());
  analysis::Filter filter = MakeFilter();
  filter.follow_holders = follow_holders && globs_ != analysis::Filter{};
  if (lines_) {
    // Frames are matched later, once they have their lines.
    analysis::Filter without_frames = filter;
    without_frames.include = without_frames.exclude = {};
    analysis::ApplyFilter(without_frames, *recording);
    if (const Status added = AddNativeLines(*recording, debuginfod_); !added) return added.error();
  }
  analysis::ApplyFilter(filter, *recording, lines_);
  if (had_samples && !HasSamples(*recording, Events())) {
    std::string hint;
    if (globs_ != analysis::Filter{})
      hint = "; a glob must match a whole name, as '*HashMap*' does";
    if (!globs_.labels.empty()) hint = " in " + path_ + "; " + analysis::DescribeLabels(*recording);
    Tell(fmt::format("warning: no sample passes {}{}", Describe(), hint));
  }
  return recording;
}

std::string Selection::Describe() const {
  std::string text;
  if (from_) text += " --from " + FormatDuration(*from_);
  if (to_) text += " --to " + FormatDuration(*to_);
  if (pid_) text += fmt::format(" --pid {}", *pid_);
  for (const std::string& glob : globs_.threads) text += fmt::format(" --thread '{}'", glob);
  for (const std::string& glob : globs_.labels) text += fmt::format(" --label '{}'", glob);
  for (const std::string& glob : globs_.include) text += fmt::format(" --include '{}'", glob);
  for (const std::string& glob : globs_.exclude) text += fmt::format(" --exclude '{}'", glob);
  return text.erase(0, 1);
}

}  // namespace hotwick::cli
