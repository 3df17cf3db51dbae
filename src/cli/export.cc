#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>

#include "cli/command.h"
#include "cli/export_formats.h"
#include "cli/progress.h"
#include "cli/selection.h"
#include "host/analysis/lines.h"
#include "host/analysis/live.h"
#include "host/export/chrome.h"
#include "host/export/html_sources.h"
#include "host/os/text.h"

namespace hotwick::cli {
namespace {

using analysis::Event;

std::vector<std::string> FormatNames() {
  std::vector<std::string> names;
  for (const ExportFormat& format : ExportFormats()) names.emplace_back(format.name);
  return names;
}

bool IsSameFile(const std::string& first_path, const std::string& second_path) {
  struct stat first {};
  struct stat second {};
  return stat(first_path.c_str(), &first) == 0 && stat(second_path.c_str(), &second) == 0 &&
         S_ISREG(first.st_mode) && first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

class ExportCommand final : public Command {
 public:
  explicit ExportCommand(Source source) : source_(source), selection_(source) {}

  CommandHelp Help() const override {
    if (source_ == Source::kFleet) {
      return {"fleet export",
              "Make a flame graph page of a service, or a file for other tools",
              {"hotwick fleet export --service shop --from -1h -o shop.html",
               "hotwick fleet export --service shop --where host=web-7 -f collapsed"}};
    }
    return {
        "export",
        "Convert a recording to a flame graph page, or for other tools",
        {"hotwick export hotwick.wick -o profile.html --source src",
         "hotwick export hotwick.wick -f collapsed --threads > stacks.txt",
         "hotwick export hotwick.wick -f jsonl --from 10s --to 20s | jq .thread",
         "hotwick export hotwick.wick -f pprof -o cpu.pb.gz",
         "hotwick export hotwick.wick -o profile.db && sqlite3 profile.db 'SELECT * FROM totals'",
         "hotwick export hotwick.wick -e wall,runtime -o app.trace.json",
         "hotwick export hotwick.wick -e lock-holders -f collapsed",
         "hotwick export hotwick.wick -e alloc -o heap.pb.gz"}};
  }

  void Declare(Options& options) override {
    options.AddChoice("-f,--format", format_name_, FormatNames(),
                      "The format; by default, the one that OUT's extension names");
    options.AddText("-o,--output", path_, "OUT", "The file to write; by default, stdout");
    selection_.Declare(options);
    options.AddFlag("--threads", roots_.threads, "In collapsed, start each stack with its thread");
    options.AddFlag("--processes", roots_.processes,
                    "In collapsed, start each stack with its process");
    options.AddTexts("--source", source_folders_, "DIR",
                     "In html, show the source files that are in this folder");
    options.AddFlag("--json", json_, "With -o, say on stdout what was written");
  }

  int Run() override {
    format_ = format_name_.empty() ? FormatOfExtension(path_) : FormatNamed(format_name_);
    if (const Status usage = Check(); !usage) return ReportUsage(usage.error().message);
    const auto sources = exports::SourceFolders::List(source_folders_);
    if (!sources) return ReportFailure(sources.error());
    Result<recording::Recording> recording = selection_.Load();
    if (!recording) return ReportFailure(recording.error());
    const ExportJob job{*recording,
                        path_,
                        selection_.MakeFilter(),
                        selection_.Events(),
                        MainEvent(*recording),
                        roots_,
                        source_folders_.empty() ? nullptr : &*sources};
    if (job.main_event == Event::kRuntime && holds_only_stacks()) {
      return ReportFailure(RefuseRuntime());
    }
    if (format_->check != nullptr) {
      if (const Status fits = format_->check(job); !fits) return ReportFailure(fits.error());
    }
    return Write(job);
  }

 private:
  int Write(const ExportJob& job) const {
    auto output = to_stdout() ? exports::Output::Stdout() : exports::Output::Open(path_);
    if (!output) return ReportFailure(output.error());
    if (!format_->binary_example.empty() && output->IsTerminal()) {
      return ReportUsage(fmt::format("{} is binary, and not for a terminal: add -o {}",
                                     format_->name, format_->binary_example));
    }
    if (job.main_event == Event::kLive && !analysis::HasCollection(job.recording)) {
      Tell("warning: no collection ran, so nothing is known to be live; record for longer");
    }
    if (format_->has_lines && !format_->always_lines && !selection_.lines()) {
      analysis::MergeLines(job.recording);
    }
    if (!format_->has_lines && selection_.lines()) analysis::AppendLines(job.recording);
    // What reads a pipe may well write to the same terminal.
    output->IsRegularFile() ? ShowProgress("writing " + (to_stdout() ? "to stdout" : path_))
                            : EndProgress();
    if (const Status made = format_->write(job, *output); !made) return ReportFailure(made.error());
    if (const Status written = output->Finish(); !written) {
      return written.error().error_number == EPIPE ? kExitDone : ReportFailure(written.error());
    }
    return json_ ? PrintOutcome(job.recording) : kExitDone;
  }

  bool to_stdout() const { return path_ == "-"; }

  bool holds_only_stacks() const {
    return format_->holds != Holds::kAllEvents && format_->holds != Holds::kOneEventAndTimeline;
  }

  Error RefuseRuntime() const {
    return Fail("{} holds stacks, and the runtime's timeline has none: use -f jsonl or -f html",
                format_->name);
  }

  Status Check() {
    if (format_ == nullptr) {
      const std::vector<std::string> names = FormatNames();
      return Fail("choose a format with -f: {} or {}",
                  fmt::join(names.begin(), names.end() - 1, ", "), names.back());
    }
    if ((roots_.threads || roots_.processes) && format_->name != "collapsed") {
      return Fail("--threads and --processes are for -f collapsed: {} always has both",
                  format_->name);
    }
    if (!source_folders_.empty() && format_->name != "html") {
      return Fail("--source is for -f html: {} holds no source", format_->name);
    }
    const std::vector<Event> events = selection_.Events();
    if (format_->holds == Holds::kOneEvent && events.size() > 1) {
      return Fail("{} holds one kind of event: give -e only one", format_->name);
    }
    if (format_->holds == Holds::kOneEventOrHeap && events.size() > 1 &&
        !std::ranges::all_of(events, analysis::IsOfHeap)) {
      return Fail("{} holds {}: export each with its own -e", format_->name,
                  events.back() <= Event::kLive ? "the CPU or the heap" : "one kind of event");
    }
    if (format_->holds == Holds::kOneEventAndTimeline &&
        std::ranges::count(events, false, exports::IsOfTimeline) > 1) {
      return Fail(
          "{} holds one kind of event beside locks, exceptions and runtime: give -e only one",
          format_->name);
    }
    if (std::ranges::count(events, Event::kRuntime) != 0 && holds_only_stacks())
      return RefuseRuntime();
    if (std::ranges::count(events, Event::kCrash) != 0 && holds_only_stacks()) {
      return Fail("{} holds samples, and a crash is none: use -f jsonl or -f html", format_->name);
    }
    if (json_ && to_stdout()) return Fail("--json needs -o OUT; for events as JSON, use -f jsonl");
    if (Status selected = selection_.Check(); !selected) return selected;
    if (!IsSameFile(selection_.path(), to_stdout() ? "/dev/stdout" : path_)) return {};
    return Fail("the output is the recording {} itself: choose another -o", selection_.path());
  }

  // The one that a format with only one shows.
  Event MainEvent(const recording::Recording& recording) const {
    std::vector<Event> named = selection_.Events();
    if (named.size() > 1) std::erase(named, Event::kCrash);
    if (named.empty()) return analysis::DefaultEvent(recording.settings);
    return named.front() == Event::kCpu ? Event::kCpu : named.back();
  }

  // The main one, unless the format leaves that out.
  Event CountedEvent(const recording::Recording& recording) const {
    const Event event = MainEvent(recording);
    if (!analysis::IsOfHeap(event)) return event;
    if (format_->name == "jfr") return Event::kAlloc;
    if (format_->name != "chrome") return event;
    const auto content = exports::ChooseTraceContent(recording, selection_.Events());
    return content ? content->chart.value_or(Event::kRuntime) : event;
  }

  int PrintOutcome(const recording::Recording& recording) const {
    const Event event = CountedEvent(recording);
    uint64_t samples = 0;
    if (analysis::IsOfHeap(event)) samples = analysis::HeapSamples(recording, event).size();
    if (event == Event::kCpu) {
      for (const recording::CpuSample& sample : recording.samples) samples += sample.weight;
    }
    for (const recording::TimedEvent& timed : recording.events) {
      if (analysis::EventOf(timed.kind) == event && timed.kind != recording::EventKind::kSummary)
        samples += event == Event::kWall ? timed.weight : 1;
    }
    return PrintResult(fmt::format("{{\"output\":{},\"format\":\"{}\",\"samples\":{}}}\n",
                                   os::JsonString(path_), format_->name, samples));
  }

  Source source_;
  Selection selection_;
  std::string format_name_;
  const ExportFormat* format_ = nullptr;
  std::string path_ = "-";
  exports::CollapsedRoots roots_;
  std::vector<std::string> source_folders_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeExportCommand(Source source) {
  return std::make_unique<ExportCommand>(source);
}

}  // namespace hotwick::cli
