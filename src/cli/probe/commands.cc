// The probe commands that only look.

#include <memory>
#include <string>
#include <vector>

#include "cli/probe/probe_command.h"
#include "host/probe/arguments.h"

namespace hotwick::cli {
namespace {

using Duration = std::optional<std::chrono::nanoseconds>;
using std::chrono_literals::operator""ms;

uint64_t NsOf(const Duration& duration) {
  return duration ? std::max<int64_t>(duration->count(), 1) : 0;
}

class TraceCommand final : public ProbeCommand {
 public:
  TraceCommand() : ProbeCommand(wire::ProbeKind::kTrace) {}

  CommandHelp Help() const override {
    return {"trace",
            "Count and time a method's calls, and show their arguments and results",
            {"hotwick trace 'com.shop.Cart.*' --pid 4242 -d 30s",
             "hotwick trace Cart.total --args --limit 10 --pid 4242",
             "hotwick trace Orders.PlaceAsync --slower-than 200ms --name shop.dll",
             "hotwick trace Cart.total --when 'arg0.items.size > 100' -- java -jar app.jar"}};
  }

 private:
  void DeclareOwn(Options& options) override {
    options.AddTexts("METHOD", methods_, "", "Names or globs; the package may be left out");
    options.AddFlag("--args", args_, "Show each call, with its arguments and its result");
    options.AddDuration("--slower-than", slower_than_,
                        "Show the calls that take at least this long");
    options.AddFlag("--time-all", time_all_, "Time every call, even above 500,000 calls a second");
    options.AddDuration("-i,--interval", interval_, "Print the counts so far this often");
  }

  Status Complete(probe::Request& request, ProbeStyle& style) const override {
    wire::ProbePlan& plan = request.plan;
    const bool chooses = slower_than_ || plan.condition.count != 0;
    plan.with_hits = args_ || chooses || plan.limit != 0 || style.frames != 0 ? 1 : 0;
    plan.thins = plan.with_hits == 0 && !time_all_ ? 1 : 0;
    plan.slower_than_ns = NsOf(slower_than_);
    style.frames = chooses ? ProbeStyle::kUsualFrames : 0;
    style.interval = interval_;
    if (interval_ && *interval_ < 500ms) return Fail("--interval must be at least 500ms");
    return probe::SetMethods(methods_, plan);
  }

  std::vector<std::string> methods_;
  bool args_ = false;
  bool time_all_ = false;
  Duration slower_than_;
  Duration interval_;
};

class LogCommand final : public ProbeCommand {
 public:
  LogCommand() : ProbeCommand(wire::ProbeKind::kLog) {}

  CommandHelp Help() const override {
    return {"log",
            "Print a text with locals, arguments and fields whenever a source line is reached",
            {"hotwick log Cart.java:42 'total {sum} of {items.size}' --pid 4242",
             "hotwick log Orders.cs:17 '{order.Id}' --when 'retries > 2' --name shop.dll"}};
  }

 private:
  void DeclareOwn(Options& options) override {
    options.AddText("FILE:LINE", place_, "", "The line; the text is made before it runs");
    options.AddText("TEXT", text_, "", "With expressions in braces; {{ stands for one brace");
  }

  Status Complete(probe::Request& request, ProbeStyle& /*style*/) const override {
    wire::ProbePlan& plan = request.plan;
    if (Status placed = probe::SetPlace(place_, plan); !placed) return placed;
    Result<probe::Template> text = probe::CompileTemplate(text_, plan.programs);
    if (!text) return Fail("the text: {}", text.error().message);
    request.text = std::move(*text);
    std::ranges::copy(request.text.outputs, plan.outputs.begin());
    plan.output_count = static_cast<uint16_t>(request.text.outputs.size());
    return {};
  }

  std::string place_;
  std::string text_;
};

class WatchCommand final : public ProbeCommand {
 public:
  WatchCommand() : ProbeCommand(wire::ProbeKind::kWatch) {}

  CommandHelp Help() const override {
    return {"watch",
            "Show who writes a field, and what",
            {"hotwick watch com.shop.Cart.total --pid 4242",
             "hotwick watch Account.Balance --when 'value < 0' --name bank.dll",
             "hotwick watch Config.timeout --reads --limit 5 --pid 4242"}};
  }

 private:
  void DeclareOwn(Options& options) override {
    options.AddText("TYPE.FIELD", field_, "", "The field, or a .NET auto-property");
    options.AddFlag("--reads", reads_, "Show reads too");
  }

  Status Complete(probe::Request& request, ProbeStyle& style) const override {
    request.plan.reads = reads_ ? 1 : 0;
    style.frames = ProbeStyle::kUsualFrames;
    return probe::SetField(field_, request.plan);
  }

  std::string field_;
  bool reads_ = false;
};

class StepCommand final : public ProbeCommand {
 public:
  StepCommand() : ProbeCommand(wire::ProbeKind::kStep) {}

  CommandHelp Help() const override {
    return {"step",
            "Show the lines that one call runs, with their times",
            {"hotwick step com.shop.Cart.total --pid 4242",
             "hotwick step Orders.Place --slower-than 200ms --name shop.dll"}};
  }

 private:
  void DeclareOwn(Options& options) override {
    options.AddText("METHOD", method_, "", "A name or a glob; the package may be left out");
    options.AddDuration("--slower-than", slower_than_,
                        "Wait for a call that takes at least this long");
  }

  Status Complete(probe::Request& request, ProbeStyle& /*style*/) const override {
    request.plan.slower_than_ns = NsOf(slower_than_);
    return probe::SetMethods({method_}, request.plan);
  }

  std::string method_;
  Duration slower_than_;
};

}  // namespace

std::unique_ptr<Command> MakeTraceCommand() { return std::make_unique<TraceCommand>(); }
std::unique_ptr<Command> MakeLogCommand() { return std::make_unique<LogCommand>(); }
std::unique_ptr<Command> MakeWatchCommand() { return std::make_unique<WatchCommand>(); }
std::unique_ptr<Command> MakeStepCommand() { return std::make_unique<StepCommand>(); }

}  // namespace hotwick::cli
