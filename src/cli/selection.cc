#include "cli/selection.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <tuple>

#include "base/clock.h"
#include "cli/events.h"
#include "cli/native_lines.h"
#include "cli/progress.h"
#include "cli/record_options.h"
#include "cli/units.h"
#include "cli/views/labels_view.h"
#include "host/analysis/exhaustion.h"
#include "host/analysis/labels.h"
#include "host/import/import.h"
#include "host/push/clickhouse/fleet_reader.h"
#include "host/recording/imported.h"
#include "host/recording/untimed.h"
#include "host/store/folder_reader.h"

namespace hotwick::cli {
namespace {

using analysis::Event;

Status CheckRecorded(const std::vector<Event>& wanted, const std::string& path, bool is_file,
                     const recording::Recording& recording) {
  const std::vector<Event> recorded = analysis::RecordedEvents(recording.settings);
  std::string names;
  for (const Event event : recorded) names.append(names.empty() ? "" : ",").append(NameOf(event));
  for (const Event event : wanted) {
    if (std::ranges::count(recorded, event) != 0 || event == Event::kCrash) continue;
    if (event == Event::kProbe)
      return Fail("{} is not a probe's recording: it has {}", path, names);
    if (!is_file || recording::IsImported(recording)) {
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

Selection::Selection(Source source) : source_(source), now_ns_(base::UnixNs()) {}

void Selection::Declare(Options& options) {
  if (source_ == Source::kPath) {
    options.AddText(
        "[FILE]", path_, "FILE",
        "A .wick recording (default: hotwick.wick), JFR, .nettrace, pprof, collapsed text, or a "
        "daemon's folder");
  }
  DeclareFilters(options);
}

Selection Selection::Of(const std::string& path) const {
  Selection selection = *this;
  selection.path_ = path;
  return selection;
}

Result<Selection> Selection::Baseline(const BaselineOptions& baseline) const {
  Result<store::Query> query = baseline.Of(query_.value_or(store::Query{}), now_ns_);
  if (!query) return query.error();
  Selection selection = *this;
  selection.query_ = std::move(*query);
  return selection;
}

void Selection::DeclareFilters(Options& options) {
  const bool of_fleet = source_ == Source::kFleet;
  const std::string scope = of_fleet ? "Keep" : "In a folder, keep";
  if (of_fleet) database_.Declare(options);
  options.AddText("-e,--event", event_, "EVENTS",
                  of_fleet ? "A comma list of cpu, wall, alloc, locks, lock-holders and exceptions"
                           : "A comma list of cpu, wall, alloc, live, locks, lock-holders, "
                             "exceptions, runtime, probe and crash");
  options.AddText(
      "--from", words_.from, "TIME",
      of_fleet
          ? "Begin at this moment, as in -2d or 2027-01-31T09:30Z (default: an hour before --to)"
          : "Skip samples before this offset from the start; in a folder, before a moment such as "
            "-1h or 2027-01-31T09:30Z");
  options.AddText("--to", words_.to, "TIME",
                  of_fleet ? "End at this moment" : "Skip samples from this offset or moment on");
  options.AddText("--service", service_, "NAME", scope + " only this service");
  options.AddTexts("--where", words_.where, "KEY=VALUE",
                   scope + " processes with this label; or KEY!=VALUE (repeatable)");
  if (!of_fleet) options.AddNumber("--pid", pid_, 1, INT32_MAX, "Keep only this process");
  options.AddTexts("--thread", globs_.threads, "GLOB",
                   "Keep threads whose name or id matches (repeatable)");
  options.AddTexts("--label", globs_.labels, "KEY=GLOB", kLabelHelp);
  options.AddTexts("--include", globs_.include, "GLOB",
                   "Keep stacks with a frame that matches (repeatable)");
  options.AddTexts("--exclude", globs_.exclude, "GLOB",
                   "Skip stacks with a frame that matches (repeatable)");
  options.AddFlag("--lines", lines_, "Tell the lines of a method apart, as in Cart.total:42");
  if (of_fleet) return;
  options.AddFlag("--debuginfod", debuginfod_,
                  "With --lines, download missing debug files from DEBUGINFOD_URLS");
}

Status Selection::ReadOffsets() {
  if (!service_.empty() || !words_.where.empty()) {
    return Fail("--service and --where are for a daemon's folder, and {} is not one", path_);
  }
  for (const auto& [name, text, offset] :
       {std::tuple("--from", &words_.from, &from_ns_), std::tuple("--to", &words_.to, &to_ns_)}) {
    if (text->empty()) continue;
    const auto duration = ParseDuration(*text);
    if (!duration)
      return Fail("{}: {}; in a file, it counts from the start", name, duration.error().message);
    *offset = duration->count();
  }
  if (!to_ns_ || *to_ns_ > from_ns_.value_or(0)) return {};
  return Fail("--to must be later than --from: both are offsets from the recording's start");
}

Status Selection::ReadQuery() {
  constexpr uint64_t kHourNs = 3600 * base::kNsPerSecond;
  Result<store::Query> query = words_.Parse("--", now_ns_);
  if (!query) return query.error();
  if (!service_.empty()) query->service = service_;
  if (source_ == Source::kFleet && !query->from_ns)
    query->from_ns = std::max(query->to_ns.value_or(now_ns_), kHourNs) - kHourNs;
  query_ = std::move(*query);
  if (source_ == Source::kPath) return {};
  for (const Event event : Events()) {
    if (event != Event::kLive && event < Event::kRuntime) continue;
    return Fail(
        "a fleet's database has no {} events: record those on a host, or read its daemon's folder",
        NameOf(event));
  }
  if (database_.Endpoints().size() > 1)
    return Fail("give one --url: any server of a cluster has all of its rows");
  path_ = "the fleet";
  return database_.Check();
}

Status Selection::Check() {
  if (const auto events = ParseEvents(event_); !event_.empty() && !events) return events.error();
  std::error_code absent;
  if (source_ == Source::kPath && path_.empty()) {
    if (!std::filesystem::exists(kDefaultRecording, absent))
      return Fail("FILE is required, as this folder has no {}", kDefaultRecording);
    path_ = kDefaultRecording;
  }
  if (source_ == Source::kPath && path_.ends_with(".html")) {
    const std::string beside = std::filesystem::path(path_).replace_extension(".wick");
    if (std::filesystem::exists(beside, absent))
      return Fail("{} is a page, for a browser; its recording is {}", path_, beside);
  }
  const bool has_query = source_ == Source::kFleet || std::filesystem::is_directory(path_, absent);
  Status read = has_query ? ReadQuery() : ReadOffsets();
  // The options may have been right for the folder that was meant.
  if (!read && !has_query && !std::filesystem::exists(path_, absent))
    return Fail("there is no file or folder {}", path_);
  if (!read) return read;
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
  filter.from_ns = from_ns_;
  filter.to_ns = to_ns_;
  if (pid_) filter.pid = static_cast<uint32_t>(*pid_);
  return filter;
}

Result<recording::Recording> Selection::Read() const {
  if (!query_) return imports::ReadProfile(path_);
  if (source_ == Source::kPath) return store::ReadFolder(path_, *query_);
  push::clickhouse::Database database(database_.Endpoints().front(), database_.name());
  return push::clickhouse::ReadFleet(database, *query_, Events());
}

Result<recording::Recording> Selection::Load(bool follow_holders) const {
  ShowProgress("reading " + path_);
  Result<recording::Recording> recording = Read();
  if (!recording) return recording;
  ShowProgress("analysing");
  if (recording->integrity != recording::Integrity::kComplete) {
    Tell(fmt::format("warning: {}; using the part that could be read", recording->problem));
  }
  if (const Status recorded = CheckRecorded(Events(), path_, is_file(), *recording); !recorded) {
    return recorded.error();
  }
  if ((from_ns_ || to_ns_) && !recording::HasTimes(*recording)) {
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

std::string Selection::Title() const {
  const std::string query = query_ ? query_->Describe() : "";
  return query.empty() ? path_ : path_ + " " + query;
}

std::string Selection::Describe() const {
  std::string text = query_ ? query_->Describe() : "";
  if (!text.empty()) text.insert(0, " ");
  if (from_ns_) text += " --from " + analysis::Time(*from_ns_);
  if (to_ns_) text += " --to " + analysis::Time(*to_ns_);
  if (pid_) text += fmt::format(" --pid {}", *pid_);
  for (const std::string& glob : globs_.threads) text += fmt::format(" --thread '{}'", glob);
  for (const std::string& glob : globs_.labels) text += fmt::format(" --label '{}'", glob);
  for (const std::string& glob : globs_.include) text += fmt::format(" --include '{}'", glob);
  for (const std::string& glob : globs_.exclude) text += fmt::format(" --exclude '{}'", glob);
  return text.erase(0, 1);
}

}  // namespace hotwick::cli
