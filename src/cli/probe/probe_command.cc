#include "cli/probe/probe_command.h"

#include <memory>

#include "cli/probe/console.h"
#include "cli/units.h"
#include "host/probe/arguments.h"
#include "host/probe/json.h"

namespace hotwick::cli {
namespace {

constexpr uint32_t kUsualRate = 1000;
constexpr uint32_t kUsualBurst = 5000;
constexpr int64_t kHighestRate = 10'000'000;
constexpr int kHighestCostPercent = 100'000;

}  // namespace

void ProbeCommand::Declare(Options& options) {
  DeclareOwn(options);
  target_.Declare(options);
  options.AddText("--when", when_, "EXPR",
                  "Only where this is true, as in 'arg0.items.size > 100'");
  options.AddDuration("-d,--duration", duration_, "Remove the probe after this long");
  options.AddNumber("-n,--limit", limit_, 0, INT64_MAX,
                    kind_ == wire::ProbeKind::kStep
                        ? "Remove the probe after N hits (default: 1); 0 for no limit"
                        : "Remove the probe after N hits");
  options.AddNumber("--rate", rate_, 1, kHighestRate,
                    "Show at most N hits a second (default: 1000, after a first 5000)");
  options.AddText("--max-cost", max_cost_, "SHARE",
                  "Turn the probe off if it takes more of one core (default: 25%); 0 for no limit");
  options.AddNumber("--stack", stack_, 0, wire::kMaxDepth,
                    "Show N frames of each hit's stack; --json always has all");
  options.AddFlag("--full", full_, "Print all that was kept of long values and of a step's lines");
  options.AddFlag("--wait", wait_, "Wait for a class that is not yet loaded, as a launch does");
  options.AddFlag(
      "--debug", debug_,
      "For a launched JVM, use its debugger events in place of rewriting; this is slow");
  options.AddText("-o,--output", output_, "FILE", "Keep a recording of the hits and the counts");
  options.AddFlag("--json", json_, "Print each hit and each summary as one line of JSON");
  target_.DeclareOnly(options);
  target_.DeclareCommand(options);
}

Status ProbeCommand::CheckOptions() const {
  if (Status usage = target_.Check(probe::NameOf(kind_)); !usage) return usage;
  if (duration_ && duration_->count() == 0) {
    return Fail("--duration must be above 0; leave it out for no limit");
  }
  if (debug_ && !target_.launches()) {
    return Fail("--debug needs -- COMMAND: a JVM allows its debugger events only as it starts");
  }
  return output_.empty() ? Status{} : OutputPaths::CheckName(output_);
}

Status ProbeCommand::Fill(probe::Request& request, ProbeStyle& style) const {
  wire::ProbePlan& plan = request.plan;
  plan.kind = kind_;
  plan.debug = debug_ ? 1 : 0;
  plan.wait = wait_ || target_.launches() ? 1 : 0;
  plan.limit = limit_.value_or(kind_ == wire::ProbeKind::kStep ? 1 : 0);
  plan.rate = static_cast<uint32_t>(rate_.value_or(kUsualRate));
  plan.burst = static_cast<uint32_t>(rate_.value_or(kUsualBurst));
  const Result<uint32_t> cost = ParseShare(max_cost_, kHighestCostPercent);
  if (!cost) return Fail("--max-cost: {}", cost.error().message);
  plan.max_cost = *cost;
  if (!when_.empty()) {
    const auto condition = probe::CompileExpression(when_, plan.programs);
    if (!condition) return Fail("--when: {}", condition.error().message);
    plan.condition = *condition;
  }
  style = {.json = json_,
           .launched = target_.launches(),
           .full = full_,
           .frames = static_cast<size_t>(stack_.value_or(0)),
           .duration = duration_};
  if (Status own = Complete(request, style); !own) return own;
  style.frames = stack_.value_or(style.frames);
  return CheckOptions();
}

int ProbeCommand::Run() {
  probe::Request request;
  ProbeStyle style;
  if (const Status usage = Fill(request, style); !usage) return ReportUsage(usage.error().message);
  ProbeConsole console(request, style);
  const bool kept = !output_.empty();
  const OutputPaths paths = OutputPaths::Named(kept ? output_ : "/dev/null");
  const recorder::Settings settings{
      .tool_version = HOTWICK_VERSION,
      .cpu = false,
      .duration = duration_,
      .probe = std::make_shared<recorder::ProbeJob>(recorder::ProbeJob{request, console, kept})};
  return target_.Record({settings, paths, {}, [&]() -> Result<std::string> {
                           const Status concluded = console.Conclude();
                           if (kept) Tell(paths.Describe());
                           if (!concluded) return concluded.error();
                           return std::string();
                         }});
}

}  // namespace hotwick::cli
