#include "cli/command.h"
#include "cli/flight/keep_options.h"
#include "cli/record_options.h"
#include "host/recorder/jobs/background.h"

namespace hotwick::cli {
namespace {

class StopCommand final : public Command {
 public:
  CommandHelp Help() const override {
    return {"stop",
            "End a background recording, and print its summary",
            {"hotwick stop --pid 4242", "hotwick stop --name shop.jar --json"}};
  }

  void Declare(Options& options) override {
    target_.Declare(options);
    options.AddFlag("--json", json_, "Print the summary as one line of JSON");
  }

  int Run() override {
    if (target_.count() != 1) return ReportUsage("stop needs one target: --pid N or --name TEXT");
    const auto pid = target_.FindPid();
    if (!pid) return ReportFailure(pid.error());
    const auto ticket = recorder::StopBackground(*pid);
    if (!ticket) return ReportFailure(ticket.error());
    if (!ticket->flight_text.empty()) Tell(ticket->flight_text);
    if (!ticket->failure.empty()) return ReportFailure({ticket->failure});

    const OutputPaths paths{ticket->recording_path, ticket->page_path};
    const auto summary = paths.Summarize(json_);
    if (!summary) return ReportFailure(summary.error());
    const int code = PrintResult(json_ ? WithFlightJson(*summary, ticket->flight_json) : *summary);
    Tell(paths.Describe());
    return code;
  }

 private:
  TargetOptions target_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeStopCommand() { return std::make_unique<StopCommand>(); }

}  // namespace hotwick::cli
