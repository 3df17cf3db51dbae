#include <filesystem>

#include "cli/command.h"
#include "cli/flight/keep_options.h"
#include "cli/record_options.h"
#include "host/recorder/attach_job.h"
#include "host/recorder/background.h"

namespace hotwick::cli {
namespace {

// `stop` may run in another folder.
std::string Absolute(const std::string& path) {
  std::error_code failure;
  return path.empty() ? path : std::filesystem::absolute(path, failure).string();
}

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
    record_.Declare(options);
    keep_.Declare(options);
    options.AddFlag("--json", json_, "Print the pid and the files as JSON");
  }

  int Run() override {
    if (target_.count() != 1) return ReportUsage("start needs one target: --pid N or --name TEXT");
    auto settings = record_.Settings();
    if (!settings) return ReportUsage(settings.error().message);
    if (const Status usage = keep_.Apply(false, *settings); !usage)
      return ReportUsage(usage.error().message);
    if (const Status usable = keep_.CheckFolder(record_.Paths().recording); !usable)
      return ReportFailure(usable.error());
    const auto target = target_.Find();
    if (!target) return ReportFailure(target.error());

    OutputPaths paths{Absolute(record_.Paths().recording), Absolute(record_.Paths().page)};
    for (const std::string& folder : record_.Paths().source_folders) {
      paths.source_folders.push_back(Absolute(folder));
    }
    keep_.OnChange([&] {
      recorder::PostFlight(target->pid, keep_.DescribePlan() + "; " + keep_.DescribeSaves(),
                           keep_.Json());
    });
    const Status started = recorder::StartInBackground(
        {.target = target->pid, .recording_path = paths.recording, .page_path = paths.page},
        [&](const std::function<void()>& on_sampling) -> Status {
          auto output = paths.Reserve();
          if (!output) return output.error();
          const Status recorded =
              recorder::RecordAttached(*target, *settings, std::move(*output), on_sampling);
          return recorded ? paths.WritePage() : recorded;
        });
    if (!started) return ReportFailure(started.error());
    if (keep_.given()) Tell(keep_.DescribePlan());
    Tell(fmt::format("recording {}; end it with `hotwick stop --pid {}`", DescribeTarget(*target),
                     target->pid));
    return json_ ? PrintResult(fmt::format("{{\"pid\":{},{}}}\n", target->pid, paths.JsonFields()))
                 : kExitDone;
  }

 private:
  TargetOptions target_;
  RecordOptions record_;
  KeepOptions keep_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeStartCommand() { return std::make_unique<StartCommand>(); }

}  // namespace hotwick::cli
