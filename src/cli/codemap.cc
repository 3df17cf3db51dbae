#include "cli/codemap.h"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "cli/record_options.h"
#include "cli/units.h"
#include "host/os/process.h"
#include "host/os/text.h"
#include "host/recorder/codemap/code_sink.h"
#include "host/recorder/jobs/attach_job.h"

namespace hotwick::cli {
namespace {

using recorder::CodeCounts;
using recorder::CodeSink;
using wire::CodeKind;
using Texts = std::vector<std::string>;

// `perf record -p` fails, without a word, if a thread ends while it lists them.
void AwaitAgentsThreads(pid_t pid) {
  const auto is_agents = [&](pid_t tid) {
    const auto name = os::ReadThreadName(pid, tid);
    return name && name->starts_with("hotwick-");
  };
  for (int tries = 0; tries < 200 && std::ranges::any_of(os::ListThreads(pid), is_agents);
       ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

// What is said of a sink that has listed the code.
class Outcome {
 public:
  Outcome(const attach::Target& target, const CodeSink& sink, bool mapped_twice)
      : target_(target),
        sink_(sink),
        places_(sink.places()),
        counts_(sink.counts()),
        mapped_twice_(mapped_twice),
        map_is_unread_(mapped_twice && !places_.jitdump) {}

  std::string Text() const {
    std::string text = fmt::format("Named in {}: {}\n", DescribeTarget(target_), Amounts());
    for (const std::string& path : Paths()) {
      const bool replaced = std::ranges::count(places_.replaced, path) != 0;
      text += fmt::format("  {}{}\n", os::TerminalSafe(path), replaced ? " (replaced)" : "");
    }
    text += fmt::format("Lost: {} unnamed, {} freed before they were seen, {} dropped\n",
                        counts_.unnamed, counts_.missed, counts_.dropped);
    for (const std::string& note : Notes()) text += "Note: " + os::TerminalSafe(note) + "\n";
    return text + fmt::format("Next:\n  {}\n", fmt::join(Commands(), "\n  "));
  }

  std::string Json() const {
    Texts maps = Paths();
    maps.resize(places_.maps.size());
    return fmt::format(
        R"({{"pid":{},"runtime":"{}","map":{},"maps":{},"jitdump":{},"replaced":{},)"
        R"("perf_reads_map":{},"methods":{},"precompiled":{},"stubs":{},"registered":{},)"
        R"("with_lines":{},"reused":{},"lost":{{"unnamed":{},"freed":{},"dropped":{}}},)"
        R"("notes":{},"next":{}}})"
        "\n",
        target_.pid, attach::RuntimeName(target_.runtime), os::JsonString(maps.front()), List(maps),
        places_.jitdump ? os::JsonString(places_.jitdump->path()) : "null", List(places_.replaced),
        !mapped_twice_, counts_.Of(CodeKind::kCompiled), counts_.Of(CodeKind::kPrecompiled),
        counts_.Of(CodeKind::kStub), counts_.Of(CodeKind::kRegistered), counts_.with_lines,
        counts_.reused, counts_.unnamed, counts_.missed, counts_.dropped, List(Notes()),
        List(Commands()));
  }

  Texts Paths() const {
    Texts paths;
    for (const recorder::PerfFile& map : places_.maps) paths.push_back(map.path());
    if (places_.jitdump) paths.push_back(places_.jitdump->path());
    return paths;
  }

  Texts Notes() const {
    Texts notes = sink_.notes();
    if (map_is_unread_) {
      notes.emplace_back(
          "perf reads no map for this process, since .NET keeps its code in a file "
          "(/memfd:doublemapper). Add --jitdump, or start the program with "
          "DOTNET_EnableWriteXorExecute=0.");
    }
    if (counts_.reused != 0 && !places_.jitdump) {
      notes.push_back(
          fmt::format("New code has taken the addresses of old code ({} times), and a map holds "
                      "only the newest "
                      "name. --jitdump tells them apart by time.",
                      counts_.reused));
    }
    if (places_.jitdump) {
      notes.emplace_back(
          "One page of the jitdump stays mapped in the process, until the next codemap. `perf "
          "inject` "
          "writes a file beside the jitdump for each method and stub.");
    }
    return notes;
  }

  Texts Commands() const {
    if (!places_.jitdump && !map_is_unread_) {
      return {fmt::format("perf record -p {} -- sleep 10", target_.pid), "perf report"};
    }
    Texts commands;
    if (map_is_unread_)
      commands.push_back(fmt::format("hotwick codemap --pid {} --jitdump", target_.pid));
    commands.push_back(fmt::format("perf record -k mono -p {} -- sleep 10", target_.pid));
    commands.emplace_back("perf inject --jit -i perf.data -o perf.jit.data");
    commands.emplace_back("perf report -i perf.jit.data");
    return commands;
  }

 private:
  static std::string List(Texts texts) {
    for (std::string& text : texts) text = os::JsonString(text);
    return fmt::format("[{}]", fmt::join(texts, ","));
  }

  std::string Amounts() const {
    Texts amounts;
    const auto add = [&](uint64_t count, std::string_view what) {
      if (count != 0) amounts.push_back(fmt::format("{} {}", FormatNumber(count), what));
    };
    add(counts_.Of(CodeKind::kCompiled), "compiled methods");
    add(counts_.Of(CodeKind::kPrecompiled), "precompiled");
    add(counts_.Of(CodeKind::kStub), "stubs");
    add(counts_.Of(CodeKind::kRegistered), "named by the program");
    add(counts_.with_lines, "with lines");
    return fmt::format("{}", fmt::join(amounts, ", "));
  }

  const attach::Target& target_;
  const CodeSink& sink_;
  const recorder::PerfPlaces& places_;
  const CodeCounts counts_;
  const bool mapped_twice_;
  const bool map_is_unread_;
};

class CodemapCommand final : public Command {
 public:
  CommandHelp Help() const override {
    return {"codemap",
            "Name a running process's generated code for perf and other native tools",
            {"hotwick codemap --pid 4242 && perf record -p 4242 -- sleep 10 && perf report",
             "hotwick codemap --pid 4242 --follow -d 5m",
             "hotwick codemap --name shop.dll --jitdump --follow"}};
  }

  void Declare(Options& options) override {
    target_.Declare(options);
    options.AddFlag("--follow", request_.follow,
                    "Keep the files current, until Ctrl-C, -d or the process's end");
    options.AddDuration("-d,--duration", duration_, "Stop following after this long");
    options.AddFlag(
        "--jitdump", jitdump_,
        "Also write code, lines and load times, for perf inject --jit and perf annotate");
    options.AddText("--jitdump-dir", folder_, "DIR",
                    "Where the jitdump goes, as the process sees it (default: /tmp)");
    options.AddFlag("--force", request_.force, "Replace even a file that the process is writing");
    options.AddFlag("--json", json_, "Print the result as one line of JSON");
  }

  int Run() override {
    if (target_.count() != 1)
      return ReportUsage("codemap needs one target: --pid N or --name TEXT");
    if (duration_ && !request_.follow)
      return ReportUsage("-d says how long to follow; add --follow");
    if (!folder_.empty() && !jitdump_) return ReportUsage("--jitdump-dir needs --jitdump");
    if (!folder_.empty() && !folder_.starts_with('/')) {
      return ReportUsage("--jitdump-dir takes an absolute path, as the process sees it");
    }
    if (jitdump_) request_.jitdump_folder = folder_.empty() ? "/tmp" : folder_;
    const auto target = target_.Find();
    if (!target) return ReportFailure(target.error());
    const auto result = Map(*target);
    return result ? PrintResult(*result) : ReportFailure(result.error());
  }

 private:
  Result<std::string> Map(const attach::Target& target) const {
    auto places = recorder::PerfPlaces::Of(target, request_);
    if (!places) return places.error();
    auto nowhere = recorder::OutputFile::Reserve("/dev/null");
    if (!nowhere) return nowhere.error();
    const bool mapped_twice = recorder::MapsCodeTwice(target.pid);
    CodeSink sink(target, std::move(*places), request_.follow, [&] {
      if (request_.follow) TellFollowing(target, {target, sink, mapped_twice});
    });
    const recorder::Settings settings{
        .tool_version = HOTWICK_VERSION, .cpu = false, .duration = duration_, .code = &sink};
    const Status attached = recorder::RecordAttached(target, settings, std::move(*nowhere), [] {});
    const Status written = sink.Finish();
    if (!attached) return attached.error();
    if (!written) return written.error();
    if (!sink.has_listed()) {
      return Fail("process {} ended or was stopped before its code was listed; no map was written",
                  target.pid);
    }
    AwaitAgentsThreads(target.pid);
    const Outcome outcome(target, sink, mapped_twice);
    return json_ ? outcome.Json() : outcome.Text();
  }

  void TellFollowing(const attach::Target& target, const Outcome& outcome) const {
    for (const std::string& note : outcome.Notes()) Tell(note);
    Tell(fmt::format("next: {}", fmt::join(outcome.Commands(), "; ")));
    Tell(fmt::format("following {} {}, in {}", DescribeTarget(target),
                     duration_ ? "for " + FormatDuration(*duration_) : "until Ctrl-C",
                     fmt::join(outcome.Paths(), " and ")));
  }

  TargetOptions target_;
  recorder::CodeRequest request_;
  std::optional<std::chrono::nanoseconds> duration_;
  bool jitdump_ = false;
  std::string folder_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeCodemapCommand() { return std::make_unique<CodemapCommand>(); }

}  // namespace hotwick::cli
