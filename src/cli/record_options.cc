#include "cli/record_options.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "cli/units.h"
#include "cli/views/summary.h"
#include "host/export/html_sources.h"
#include "host/export/output.h"
#include "host/os/text.h"

namespace hotwick::cli {

using analysis::Event;
using std::chrono_literals::operator""us;
using std::chrono_literals::operator""s;

// A recording under one of these names would be taken for something that it is not.
constexpr auto kOtherFormats = std::to_array<std::string_view>(
    {".collapsed", ".folded", ".gz", ".jfr", ".json", ".jsonl", ".nettrace", ".pprof", ".svg"});

void TargetOptions::Declare(Options& options) {
  options.AddNumber("-p,--pid", pid_, 1, INT32_MAX, "The running process");
  options.AddText("--name", name_, "TEXT", "The one running process whose command contains TEXT");
}

Result<attach::Target> TargetOptions::Find() const {
  return pid_ ? attach::IdentifyTarget(static_cast<pid_t>(*pid_)) : attach::FindTargetByName(name_);
}

Result<pid_t> TargetOptions::FindPid() const {
  if (pid_) return static_cast<pid_t>(*pid_);
  const auto target = Find();
  if (!target) return target.error();
  return target->pid;
}

Status OutputPaths::CheckName(const std::string& output) {
  if (output.empty() || output == "-") return Fail("--output needs the name of a file");
  if (const auto extension = std::filesystem::path(output).extension();
      std::ranges::count(kOtherFormats, extension.string()) != 0) {
    return Fail(
        "--output takes NAME.wick or NAME.html, not {}; `hotwick export` converts a recording",
        extension.string());
  }
  return {};
}

OutputPaths OutputPaths::Named(const std::string& output) {
  std::filesystem::path path(output);
  if (path.extension() != ".html") return {output};
  return {path.replace_extension(".wick"), output};
}

Result<recorder::OutputFile> OutputPaths::Reserve() const {
  if (!page.empty()) {
    if (const auto trial = exports::Output::Open(page); !trial) return trial.error();
    if (const auto listed = exports::SourceFolders::List(source_folders); !listed)
      return listed.error();
  }
  return recorder::OutputFile::Reserve(recording);
}

Status OutputPaths::WritePage() const {
  return page.empty() ? Status{} : ExportPage(recording, page, source_folders);
}

Result<std::string> OutputPaths::Summarize(bool json) const {
  std::error_code failure;
  if (std::filesystem::is_other(recording, failure)) return std::string();
  return SummarizeRecording(recording, json);
}

std::string OutputPaths::Describe() const {
  if (!page.empty()) return fmt::format("wrote {} and {}", page, recording);
  return fmt::format("wrote {}; read it with `hotwick report` or `hotwick export`", recording);
}

std::string OutputPaths::JsonFields() const {
  return fmt::format(R"("recording":{},"page":{})", os::JsonString(recording),
                     page.empty() ? "null" : os::JsonString(page));
}

void HeapOptions::Declare(Options& options) {
  options.AddText(
      "--alloc-interval", interval_, "SIZE",
      fmt::format("Bytes allocated between samples, 1k to 1GB (default: {})", usual_interval_));
  options.AddFlag("--gc-detail", gc_detail_,
                  "For a launched .NET program, count what each collection keeps and moves; this "
                  "turns background GC off, and is slow");
}

Result<recorder::HeapSettings> HeapOptions::Settings(const Events& events) const {
  const bool live = events.has(Event::kLive);
  if (gc_detail_ && !live) return Fail("--gc-detail follows live objects: add -e live");
  if (!events.has(Event::kAlloc) && !live) {
    if (!interval_.empty()) return Fail("--alloc-interval is for allocations: add -e alloc");
    return recorder::HeapSettings{};
  }
  const auto bytes = ParseSize(interval_.empty() ? usual_interval_ : interval_);
  if (!bytes) return Fail("--alloc-interval: {}", bytes.error().message);
  if (*bytes < 1 << 10 || *bytes > 1 << 30)
    return Fail("--alloc-interval must be between 1k and 1GB");
  return recorder::HeapSettings{.interval_bytes = *bytes, .live = live, .gc_detail = gc_detail_};
}

OutputPaths RecordOptions::Paths() const {
  OutputPaths paths = OutputPaths::Named(has_output() ? output_ : kDefaultRecording);
  paths.source_folders = source_folders_;
  return paths;
}

void RecordOptions::Declare(Options& options) {
  Declare(options,
          "What to record: a comma list of cpu (default), wall, alloc, live, locks (with "
          "their holders), exceptions and runtime; or all",
          "The recording (default: hotwick.wick); NAME.html writes the page and NAME.wick");
}

void RecordOptions::Declare(Options& options, const std::string& events_help,
                            const std::string& output_help) {
  options.AddText("-e,--event", events_, "EVENTS", events_help);
  options.AddDuration(
      "-i,--interval", interval_,
      "The time between a thread's samples, 100us to 10s (default: 10ms, and longer "
      "while hotwick costs over 5%)");
  options.AddDuration("-d,--duration", duration_, "Stop recording after this long");
  options.AddText("-o,--output", output_, "FILE", output_help);
  options.AddTexts("--source", source_folders_, "DIR",
                   "With -o NAME.html, show the source files that are in this folder");
  options.AddNumber("--max-depth", max_depth_, 1, wire::kMaxDepth,
                    "The most frames kept of a stack (default: 2048)");
  options.AddChoice("--trigger", trigger_, {"auto", "perf", "timer"},
                    "What takes samples (default: auto, which is perf where it is allowed)");
  options.AddFlag("--recompile", recompile_,
                  "After attaching to a JVM, have its hot code compiled again, for exact inlining; "
                  "this slows it until it is warm, and a running loop until it ends");
  heap_.Declare(options);
}

Result<recorder::Settings> RecordOptions::Settings(std::optional<Event> extra) const {
  const auto events = ParseEvents(extra ? fmt::format("{},{}", events_, NameOf(*extra)) : events_);
  if (!events) return events.error();
  if (std::ranges::count(events->named, Event::kProbe) != 0) {
    return Fail("a probe is set by `hotwick trace`, `log`, `watch`, `step` or `inject`, with -o");
  }
  // Crashes are always recorded, and samples tell what led to one.
  const bool only_crash = events->named == std::vector{Event::kCrash};
  const auto heap = heap_.Settings(*events);
  if (!heap) return heap.error();
  recorder::Settings settings{.tool_version = HOTWICK_VERSION,
                              .cpu = events->has(Event::kCpu) || only_crash,
                              .heap = *heap,
                              .groups = events->Groups(),
                              .lenient = events->all,
                              .duration = duration_,
                              .budgeted = !interval_ && !heap_.has_interval()};
  if (interval_ && !settings.needs_trigger()) {
    return Fail("--interval is for -e cpu, wall and locks; allocations have --alloc-interval");
  }
  settings.interval = interval_.value_or(settings.interval);
  settings.max_depth = static_cast<uint32_t>(max_depth_.value_or(settings.max_depth));
  if (settings.interval < 100us || settings.interval > 10s) {
    return Fail("--interval must be between 100us and 10s");
  }
  if (duration_ == 0s) return Fail("--duration must be above 0; leave it out for no limit");
  if (const Status named = OutputPaths::CheckName(output_); has_output() && !named)
    return named.error();
  if (!source_folders_.empty() && Paths().page.empty())
    return Fail("--source is for the page: add -o NAME.html");
  settings.recompile = recompile_;
  if (trigger_ == "perf") settings.trigger = recorder::TriggerChoice::kPerf;
  if (trigger_ == "timer") settings.trigger = recorder::TriggerChoice::kTimer;
  return settings;
}

std::string DescribeTarget(const attach::Target& target) {
  return fmt::format("process {} ({}{}{})", target.pid, attach::RuntimeName(target.runtime),
                     target.runtime_version.empty() ? "" : " ", target.runtime_version);
}

}  // namespace hotwick::cli
