#include "base/clock.h"
#include "cli/command.h"
#include "cli/record_options.h"
#include "cli/units.h"
#include "host/os/text.h"
#include "host/recorder/jobs/background.h"

namespace hotwick::cli {
namespace {

using recorder::Ticket;

std::string_view StateName(Ticket::State state) {
  if (state == Ticket::State::kRecording) return "recording";
  return state == Ticket::State::kFinished ? "finished" : "failed";
}

std::string AsLine(const Ticket& ticket) {
  const uint64_t now_ns = std::max(base::UnixNs(), ticket.start_ns);
  return os::TerminalSafe(fmt::format(
             "{}  {}  started {} ago  {}{}{}", ticket.target, StateName(ticket.state),
             FormatDuration(std::chrono::nanoseconds(now_ns - ticket.start_ns)),
             ticket.recording_path, ticket.failure.empty() ? "" : ": ", ticket.failure)) +
         (ticket.flight_text.empty() ? "" : "\n  " + os::TerminalSafe(ticket.flight_text)) + "\n";
}

std::string AsJson(const Ticket& ticket) {
  return fmt::format(R"({{"pid":{},"state":"{}","start_ns":{},{},"error":{}{}}})", ticket.target,
                     StateName(ticket.state), ticket.start_ns,
                     OutputPaths{ticket.recording_path, ticket.page_path}.JsonFields(),
                     ticket.failure.empty() ? "null" : os::JsonString(ticket.failure),
                     ticket.flight_json.empty() ? "" : ",\"keep\":" + ticket.flight_json);
}

class StatusCommand final : public Command {
 public:
  CommandHelp Help() const override {
    return {"status",
            "List your background recordings",
            {"hotwick status", "hotwick status --pid 4242 --json"}};
  }

  void Declare(Options& options) override {
    target_.Declare(options);
    options.AddFlag("--json", json_, "Print JSON");
  }

  int Run() override {
    if (target_.count() > 1) return ReportUsage("give --pid or --name, not both");
    auto tickets = recorder::ListBackground();
    if (!tickets) return ReportFailure(tickets.error());
    if (target_.count() == 1) {
      const auto pid = target_.FindPid();
      if (!pid) return ReportFailure(pid.error());
      std::erase_if(*tickets, [&](const Ticket& ticket) { return ticket.target != *pid; });
    }
    if (tickets->empty()) Tell("no background recording; `hotwick start --pid N` begins one");
    std::string text;
    for (const Ticket& ticket : *tickets) {
      text += json_ ? (text.empty() ? "" : ",") + AsJson(ticket) : AsLine(ticket);
    }
    return PrintResult(json_ ? fmt::format("{{\"recordings\":[{}]}}\n", text) : text);
  }

 private:
  TargetOptions target_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeStatusCommand() { return std::make_unique<StatusCommand>(); }

}  // namespace hotwick::cli
