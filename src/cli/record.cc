#include <unistd.h>

#include "cli/command.h"
#include "cli/flight/keep_options.h"
#include "cli/record_options.h"
#include "cli/record_target.h"
#include "host/os/file.h"

namespace hotwick::cli {
namespace {

class RecordCommand final : public Command {
 public:
  CommandHelp Help() const override {
    return {"record",
            "Profile a command, or a running process",
            {"hotwick record -o out.html -- java -jar app.jar",
             "hotwick record -o out.html -- dotnet app.dll", "hotwick record --pid 4242 -d 30s",
             "hotwick record -e alloc,live --pid 4242 -d 30s",
             "hotwick record -e wall,locks --pid 4242 -d 30s",
             "hotwick record -e all --pid 4242 -d 30s",
             "hotwick record --keep 5m --save-when 'cpu>80% for 10s' -- java -jar app.jar",
             "hotwick record --only '*Server*' -i 1ms -- ./start.sh"}};
  }

  void Declare(Options& options) override {
    target_.Declare(options);
    record_.Declare(options);
    keep_.Declare(options);
    target_.DeclareOnly(options);
    options.AddFlag("--json", json_, "Print the summary to stdout, as one line of JSON");
    target_.DeclareCommand(options);
  }

  int Run() override {
    if (const Status usage = target_.Check("record"); !usage)
      return ReportUsage(usage.error().message);
    auto settings = record_.Settings();
    if (!settings) return ReportUsage(settings.error().message);
    if (const Status usage = keep_.Apply(target_.launches(), *settings); !usage)
      return ReportUsage(usage.error().message);
    if (const Status usable = keep_.CheckFolder(record_.Paths().recording); !usable)
      return ReportFailure(usable.error());
    return target_.Record({*settings, record_.Paths(), keep_.given() ? keep_.DescribePlan() : "",
                           [this] { return Conclude(); }});
  }

 private:
  Result<std::string> Conclude() const {
    const OutputPaths paths = record_.Paths();
    auto summary = paths.Summarize(json_);
    if (!summary) return summary;
    if (!json_) (void)os::WriteAll(STDERR_FILENO, *summary, "the standard error");
    if (keep_.given()) Tell(keep_.DescribeSaves());
    Tell(paths.Describe());
    return json_ ? WithFlightJson(*summary, keep_.given() ? keep_.Json() : "") : "";
  }

  RecordTarget target_;
  RecordOptions record_;
  KeepOptions keep_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeRecordCommand() { return std::make_unique<RecordCommand>(); }

}  // namespace hotwick::cli
