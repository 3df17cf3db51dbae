#include <sys/mman.h>

#include <filesystem>

#include "cli/command.h"
#include "cli/record_target.h"
#include "cli/views/leaks_text.h"
#include "cli/views/memory_json.h"
#include "host/os/file.h"
#include "host/os/paths.h"
#include "host/recording/reader.h"

namespace hotwick::cli {
namespace {

constexpr std::chrono::seconds kUsualDuration(30);

class LeaksCommand final : public Command {
 public:
  CommandHelp Help() const override {
    return {"leaks",
            "Find what stays alive and grows, where it was allocated, and what holds it",
            {"hotwick leaks --pid 4242 -d 60s", "hotwick leaks -o leaks.html -- java -jar app.jar",
             "hotwick leaks --name shop.dll --no-paths --json | jq '.leaks[0]'"}};
  }

  void Declare(Options& options) override {
    target_.Declare(options);
    options.AddDuration("-d,--duration", duration_, "How long to watch (default: 30s)");
    options.AddFlag("--no-paths", no_paths_,
                    "Leave out the heap walk, which pauses the target; the result is less sure");
    options.AddText("-o,--output", output_, "FILE",
                    "Keep the recording; NAME.html writes the page and NAME.wick");
    heap_.Declare(options);
    target_.DeclareOnly(options);
    options.AddFlag("--json", json_, "Print the result as one line of JSON");
    target_.DeclareCommand(options);
  }

  int Run() override {
    const auto settings = MakeSettings();
    if (!settings) return ReportUsage(settings.error().message);
    // A file without a name is gone however we end.
    const os::Fd nameless(output_.empty() ? memfd_create("hotwick-leaks", MFD_CLOEXEC) : -1);
    if (output_.empty() && !nameless) {
      return ReportFailure(Fail("cannot keep the recording in memory: name a file with -o"));
    }
    const OutputPaths paths = OutputPaths::Named(nameless ? os::PathOfFd(nameless.get()) : output_);
    const std::string notice =
        no_paths_ ? "" : "the heap walk at the end pauses the target; --no-paths avoids that";
    return target_.Record({*settings, paths, notice, [&] { return Conclude(paths); }});
  }

 private:
  // The error is one of usage.
  Result<recorder::Settings> MakeSettings() const {
    if (const Status usage = target_.Check("leaks"); !usage) return usage.error();
    if (duration_ && duration_->count() == 0) return Fail("--duration must be above 0");
    if (const Status named = OutputPaths::CheckName(output_); !named && !output_.empty()) {
      return named.error();
    }
    if (std::error_code failure; std::filesystem::is_other(output_, failure)) {
      return Fail("leaks reads its recording back, so --output must be a regular file");
    }
    auto heap = heap_.Settings({{analysis::Event::kLive}});
    if (!heap) return heap.error();
    heap->walk = !no_paths_;
    return recorder::Settings{.tool_version = HOTWICK_VERSION,
                              .cpu = false,
                              .heap = *heap,
                              .duration = duration_.value_or(kUsualDuration)};
  }

  // Text does not wait for a launched program, which may be a server.
  Result<std::string> Conclude(const OutputPaths& paths) const {
    const Result<recording::Recording> recording = recording::ReadRecording(paths.recording);
    if (!recording) return recording.error();
    const analysis::Memory memory = analysis::SurveyMemory(*recording, {}, kJsonTimes);
    const HeapView view{*recording, memory};
    if (json_) {
      for (const recording::HeapWalk* walk : memory.walks) Tell(DescribeWalk(view, *walk));
    } else if (PrintResult(FormatLeaks(view, StdoutTakesColour())) != kExitDone) {
      return Fail("the result was lost; -o keeps a recording to read again");
    }
    if (!output_.empty()) Tell(paths.Describe());
    return json_ ? FormatLeaksJson(view) : "";
  }

  RecordTarget target_;
  HeapOptions heap_{"128k"};
  std::optional<std::chrono::nanoseconds> duration_;
  std::string output_;
  bool no_paths_ = false;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeLeaksCommand() { return std::make_unique<LeaksCommand>(); }

}  // namespace hotwick::cli
