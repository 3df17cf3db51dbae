#include <algorithm>

#include "cli/command.h"
#include "cli/selection.h"
#include "cli/views/report_json.h"
#include "cli/views/report_text.h"
#include "cli/views/screen.h"
#include "host/analysis/lines.h"

namespace hotwick::cli {
namespace {

class ReportCommand final : public Command {
 public:
  explicit ReportCommand(Source source) : source_(source), selection_(source) {}

  CommandHelp Help() const override {
    if (source_ == Source::kFleet) {
      return {"fleet report",
              "Show where a service's time and memory went, on all of its hosts",
              {"hotwick fleet report --service shop --from -1h --where version=2",
               "hotwick fleet report --service shop -e alloc --from 2027-01-31T09:00 --to "
               "2027-01-31T10:00"}};
    }
    return {
        "report",
        "Show where a recording's time and memory went, and what was lost",
        {"hotwick report hotwick.wick", "hotwick report hotwick.wick --from 30s --thread 'http-*'",
         "hotwick report hotwick.wick --lines --include '*.Cart.total'",
         "hotwick report hotwick.wick --label 'endpoint=/cart*'",
         "hotwick report hotwick.wick -e live", "hotwick report hotwick.wick -e wall --idle",
         "hotwick report hotwick.wick -e locks --thread 'http-*'",
         "hotwick report hotwick.wick -e lock-holders", "hotwick report hotwick.wick -e crash",
         "hotwick report /var/lib/hotwick --service shop --from -1h",
         "hotwick report hotwick.wick --json | jq '.methods[0]'"}};
  }

  void Declare(Options& options) override {
    selection_.Declare(options);
    options.AddFlag("--idle", idle_, "In wall time, keep the threads that only wait for work");
    options.AddFlag("--json", json_, "Print one JSON object, with every method and thread");
  }

  int Run() override {
    if (const Status usage = selection_.Check(); !usage) return ReportUsage(usage.error().message);
    Result<recording::Recording> recording = selection_.Load(
        std::ranges::count(selection_.Events(), analysis::Event::kLockHolders) == 0);
    if (!recording) return ReportFailure(recording.error());
    if (idle_ && !analysis::ChooseEvents(recording->settings, selection_.Events()).wall) {
      return ReportUsage("--idle is for wall time: record and report with -e wall");
    }
    if (selection_.lines()) analysis::AppendLines(*recording);
    const ReportStyle style{selection_.Describe(), selection_.MakeFilter(), StdoutTakesColour(),
                            selection_.Events(), idle_};
    return PrintResult(json_ ? FormatReportJson(*recording, style)
                             : FormatReport(*recording, style));
  }

 private:
  Source source_;
  Selection selection_;
  bool idle_ = false;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeReportCommand(Source source) {
  return std::make_unique<ReportCommand>(source);
}

}  // namespace hotwick::cli
