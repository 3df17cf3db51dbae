#include "cli/background_recording.h"
#include "cli/command.h"
#include "host/recorder/jobs/attach_job.h"

namespace hotwick::cli {
namespace {

class StartCommand final : public Command {
 public:
  CommandHelp Help() const override {
    return {"start",
            "Record a running process in the background, until `stop`",
            {"hotwick start --pid 4242 -o load.html && ./load-test; hotwick stop --pid 4242",
             "hotwick start --pid 4242 --keep 5m --save-when 'gc>200ms' -o /var/log/shop.wick"}};
  }

  void Declare(Options& options) override {
    target_.Declare(options);
    recording_.Declare(options);
    options.AddFlag("--json", json_, "Print the pid and the files as JSON");
  }

  int Run() override {
    if (target_.count() != 1) return ReportUsage("start needs one target: --pid N or --name TEXT");
    if (const auto exit_code = recording_.Check(false)) return *exit_code;
    const auto target = target_.Find();
    if (!target) return ReportFailure(target.error());
    const Status started = recording_.Start(
        target->pid, [&](const auto& settings, auto output, const auto& on_sampling) {
          return recorder::RecordAttached(*target, settings, std::move(output), on_sampling);
        });
    if (!started) return ReportFailure(started.error());
    if (recording_.keep().given()) Tell(recording_.keep().DescribePlan());
    Tell(fmt::format("recording {}; end it with `hotwick stop --pid {}`", DescribeTarget(*target),
                     target->pid));
    return json_ ? PrintResult(fmt::format("{{\"pid\":{},{}}}\n", target->pid,
                                           recording_.AbsolutePaths().JsonFields()))
                 : kExitDone;
  }

 private:
  TargetOptions target_;
  BackgroundRecording recording_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeStartCommand() { return std::make_unique<StartCommand>(); }

}  // namespace hotwick::cli
