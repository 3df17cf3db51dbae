#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <utility>

#include "cli/command.h"
#include "cli/selection.h"
#include "host/analysis/lines.h"
#include "host/analysis/live.h"
#include "host/export/chrome.h"
#include "host/export/collapsed.h"
#include "host/export/html.h"
#include "host/export/jsonl.h"
#include "host/export/pprof.h"
#include "host/export/speedscope.h"
#include "host/export/thread_samples.h"
#include "host/os/text.h"

namespace hotwick::cli {
namespace {

using analysis::Event;

std::string_view FormatOfExtension(std::string_view path) {
  constexpr auto kExtensions = std::to_array<std::pair<std::string_view, std::string_view>>({
      {".html", "html"},
      {".htm", "html"},
      {".collapsed", "collapsed"},
      {".folded", "collapsed"},
      {".jsonl", "jsonl"},
      {".pprof", "pprof"},
      {".pprof.gz", "pprof"},
      {".pb.gz", "pprof"},
      {".speedscope.json", "speedscope"},
      {".trace.json", "chrome"},
  });
  for (const auto& [extension, format] : kExtensions) {
    if (path.ends_with(extension)) return format;
  }
  return {};
}

bool IsSameFile(const std::string& first_path, const std::string& second_path) {
  struct stat first {};
  struct stat second {};
  return stat(first_path.c_str(), &first) == 0 && stat(second_path.c_str(), &second) == 0 &&
         S_ISREG(first.st_mode) && first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

class ExportCommand final : public Command {
 public:
  CommandHelp Help() const override {
    return {"export",
            "Convert a recording to a flame graph page, or for other tools",
            {"hotwick export hotwick.wick -o profile.html",
             "hotwick export hotwick.wick -f collapsed --threads > stacks.txt",
             "hotwick export hotwick.wick -f jsonl --from 10s --to 20s | jq .thread",
             "hotwick export hotwick.wick -f pprof -o cpu.pb.gz",
             "hotwick export hotwick.wick -e lock-holders -f collapsed",
             "hotwick export hotwick.wick -e alloc -o heap.pb.gz"}};
  }

  void Declare(Options& options) override {
    options.AddChoice("-f,--format", format_,
                      {"html", "collapsed", "jsonl", "pprof", "speedscope", "chrome"},
                      "The format; by default, the one that OUT's extension names");
    options.AddText("-o,--output", path_, "OUT", "The file to write; by default, stdout");
    selection_.Declare(options);
    options.AddFlag("--threads", roots_.threads, "In collapsed, start each stack with its thread");
    options.AddFlag("--processes", roots_.processes,
                    "In collapsed, start each stack with its process");
    options.AddFlag("--json", json_, "With -o, say on stdout what was written");
  }

  int Run() override {
    if (format_.empty()) format_ = FormatOfExtension(path_);
    if (const Status usage = Check(); !usage) return ReportUsage(usage.error().message);
    Result<recording::Recording> recording = selection_.Load();
    if (!recording) return ReportFailure(recording.error());
    if (MainEvent(*recording) == Event::kRuntime && holds_only_stacks()) {
      return ReportFailure(RefuseRuntime());
    }
    if (format_ == "chrome" && exports::NsPerWeight(*recording, MainEvent(*recording)) == 0) {
      return ReportFailure(
          Fail("chrome draws times, and these samples have none: use -f speedscope"));
    }
    auto output = to_stdout() ? exports::Output::Stdout() : exports::Output::Open(path_);
    if (!output) return ReportFailure(output.error());
    if (format_ == "pprof" && output->IsTerminal()) {
      return ReportUsage("pprof is binary, and not for a terminal: add -o cpu.pb.gz");
    }
    if (MainEvent(*recording) == Event::kLive && !analysis::HasCollection(*recording)) {
      Tell("warning: no collection ran, so nothing is known to be live; record for longer");
    }
    Write(*recording, *output);
    if (const Status written = output->Finish(); !written) {
      return written.error().error_number == EPIPE ? kExitDone : ReportFailure(written.error());
    }
    return json_ ? PrintOutcome(*recording) : kExitDone;
  }

 private:
  bool to_stdout() const { return path_ == "-"; }

  bool holds_only_stacks() const { return format_ != "html" && format_ != "jsonl"; }

  Error RefuseRuntime() const {
    return Fail("{} holds stacks, and the runtime's timeline has none: use -f jsonl or -f html",
                format_);
  }

  Status Check() const {
    if (format_.empty())
      return Fail("choose a format with -f: html, collapsed, jsonl, pprof, speedscope or chrome");
    if ((roots_.threads || roots_.processes) && format_ != "collapsed") {
      return Fail("--threads and --processes are for -f collapsed: {} always has both", format_);
    }
    const std::vector<Event> events = selection_.Events();
    if (holds_only_stacks() && format_ != "pprof" && events.size() > 1) {
      return Fail("{} holds one kind of event: give -e only one", format_);
    }
    if (format_ == "pprof" && events.size() > 1 &&
        !std::ranges::all_of(events, analysis::IsOfHeap)) {
      return Fail("pprof holds {}: export each with its own -e",
                  events.back() <= Event::kLive ? "the CPU or the heap" : "one kind of event");
    }
    if (events == std::vector{Event::kRuntime} && holds_only_stacks()) return RefuseRuntime();
    if (json_ && to_stdout()) return Fail("--json needs -o OUT; for events as JSON, use -f jsonl");
    if (IsSameFile(selection_.path(), to_stdout() ? "/dev/stdout" : path_)) {
      return Fail("the output is the recording {} itself: choose another -o", selection_.path());
    }
    return selection_.Check();
  }

  void Write(recording::Recording& recording, exports::Output& output) const {
    // pprof has fields for lines, and the other formats have only names.
    if (format_ == "pprof" && !selection_.lines()) analysis::MergeLines(recording);
    if (format_ != "pprof" && selection_.lines()) analysis::AppendLines(recording);
    if (format_ == "html") {
      exports::WriteHtml(recording, selection_.MakeFilter(), output, selection_.Events());
    }
    if (format_ == "jsonl") {
      exports::WriteJsonl(recording, output, selection_.Events(), selection_.MakeFilter());
    }
    if (format_ == "pprof") exports::WritePprof(recording, MainEvent(recording), output);
    if (!holds_only_stacks() || format_ == "pprof") return;
    const Event event = MainEvent(recording);
    analysis::Project(event, recording);
    if (format_ == "collapsed") exports::WriteCollapsed(recording, roots_, output);
    if (format_ == "speedscope") exports::WriteSpeedscope(recording, event, output);
    if (format_ == "chrome") exports::WriteChromeTrace(recording, event, output);
  }

  // The one that a format with only one shows.
  Event MainEvent(const recording::Recording& recording) const {
    const std::vector<Event> named = selection_.Events();
    if (named.empty()) return analysis::DefaultEvent(recording.settings);
    return named.front() == Event::kCpu ? Event::kCpu : named.back();
  }

  int PrintOutcome(const recording::Recording& recording) const {
    const Event event = MainEvent(recording);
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
                                   os::JsonString(path_), format_, samples));
  }

  Selection selection_;
  std::string format_;
  std::string path_ = "-";
  exports::CollapsedRoots roots_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeExportCommand() { return std::make_unique<ExportCommand>(); }

}  // namespace hotwick::cli
