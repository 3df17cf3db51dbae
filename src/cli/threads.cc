#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "cli/command.h"
#include "cli/record_options.h"
#include "cli/views/screen.h"
#include "cli/views/threads_text.h"
#include "host/os/file.h"
#include "host/os/paths.h"
#include "host/recorder/jobs/attach_job.h"
#include "host/recording/reader.h"
#include "wire/virtual_tids.h"

namespace hotwick::cli {
namespace {

// Under a churn of threads, most of those that a recording has seen are gone by its end.
void ForgetEnded(pid_t pid, recording::Recording& recording) {
  std::vector<bool> ended;
  ended.reserve(recording.threads.size());
  for (const recording::Thread& thread : recording.threads) {
    const std::string folder = fmt::format("/proc/{}/task/{}", pid, thread.tid);
    ended.push_back(thread.tid != 0 && !wire::IsVirtualTid(thread.tid) &&
                    access(folder.c_str(), F_OK) != 0);
  }
  std::erase_if(recording.events, [&](const auto& event) { return ended[event.thread]; });
}

// A running thread's stack comes from a sample, so the interval is short.
Result<recording::Recording> Glance(const attach::Target& target) {
  // A file without a name is gone however we end.
  const os::Fd nameless(memfd_create("hotwick-threads", MFD_CLOEXEC));
  if (!nameless) return Fail("cannot keep a recording in memory; check `ulimit -n`");
  const std::string path = os::PathOfFd(nameless.get());
  auto output = recorder::OutputFile::Reserve(path);
  if (!output) return output.error();
  recorder::Settings settings{.tool_version = HOTWICK_VERSION,
                              .cpu = false,
                              .lenient = true,
                              .duration = std::chrono::milliseconds(250)};
  settings.interval = std::chrono::milliseconds(2);
  settings.groups.Add(wire::EventGroup::kWall);
  settings.groups.Add(wire::EventGroup::kLocks);
  const Status recorded = recorder::RecordAttached(target, settings, std::move(*output), [] {});
  if (!recorded) return recorded.error();
  Result<recording::Recording> recording = recording::ReadRecording(path);
  if (!recording) return recording;
  ForgetEnded(target.pid, *recording);
  const auto has_thread = [&](const auto& event) {
    return recording->threads[event.thread].tid != 0;
  };
  if (std::ranges::any_of(recording->events, has_thread)) return recording;
  return Fail("no thread of process {} could be seen; check that it still runs", target.pid);
}

class ThreadsCommand final : public Command {
 public:
  CommandHelp Help() const override {
    return {"threads",
            "Show every thread's stack and state now, who waits for whom, and any deadlock",
            {"hotwick threads --pid 4242", "hotwick threads --name shop.dll --full",
             "hotwick threads --pid 4242 --json | jq .deadlocks"}};
  }

  void Declare(Options& options) override {
    target_.Declare(options);
    options.AddFlag("--full", full_, "Show every name, frame and idle stack");
    options.AddFlag("--json", json_, "Print the result as one line of JSON");
  }

  int Run() override {
    if (target_.count() != 1) {
      return ReportUsage("threads needs one target: --pid N or --name TEXT");
    }
    const auto target = target_.Find();
    if (!target) return ReportFailure(target.error());
    const auto recording = Glance(*target);
    if (!recording) return ReportFailure(recording.error());
    return PrintResult(json_ ? FormatThreadsJson(*recording)
                             : FormatThreads(*recording, {StdoutTakesColour(), full_}));
  }

 private:
  TargetOptions target_;
  bool full_ = false;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeThreadsCommand() { return std::make_unique<ThreadsCommand>(); }

}  // namespace hotwick::cli
