#include <memory>
#include <string>
#include <vector>

#include "cli/probe/probe_command.h"
#include "cli/units.h"
#include "host/probe/arguments.h"

namespace hotwick::cli {
namespace {

using wire::FaultKind;
using std::chrono_literals::operator""h;

class InjectCommand final : public ProbeCommand {
 public:
  InjectCommand() : ProbeCommand(wire::ProbeKind::kInject) {}

  CommandHelp Help() const override {
    return {"inject",
            "Make a method return early, throw or be slow",
            {"hotwick inject Prices.lookup --delay 200ms --share 10% --allow-changes --pid 4242",
             "hotwick inject Cache.contains --return false --allow-changes --pid 4242 -d 1m",
             "hotwick inject Db.Query --throw System.TimeoutException --limit 3 --allow-changes "
             "--pid 4242"}};
  }

 private:
  void DeclareOwn(Options& options) override {
    options.AddText("METHOD", method_, "", "A name or a glob; the package may be left out");
    options.AddOptionalText("--return", value_, "void",
                            "Return this at once: a number, true, false, null or a string");
    options.AddText("--throw", exception_, "TYPE", "Throw a new exception of this type at once");
    options.AddText("--message", message_, "TEXT", "The message of that exception");
    options.AddDuration("--delay", delay_, "Sleep this long, and then run as usual");
    options.AddFlag("--retry", retry_, "As a call ends, run it again; needs --debug");
    options.AddText("--share", share_, "SHARE", "Only this part of the calls, as in 10%");
    options.AddFlag("--allow-changes", allowed_, "Agree that the program's behaviour changes");
  }

  Status Complete(probe::Request& request, ProbeStyle& /*style*/) const override {
    wire::ProbePlan& plan = request.plan;
    if ((value_ ? 1 : 0) + (exception_.empty() ? 0 : 1) + (delay_ ? 1 : 0) + (retry_ ? 1 : 0) !=
        1) {
      return Fail(
          "inject needs one fault: --return VALUE, --throw TYPE, --delay DURATION or --retry");
    }
    if (!allowed_) return Fail("inject changes what the program does: add --allow-changes");
    if (!message_.empty() && exception_.empty()) return Fail("--message goes with --throw");
    if (retry_ && plan.debug == 0) {
      return Fail(
          "--retry needs a JVM that is launched with --debug; .NET cannot run a call again");
    }
    const Result<uint32_t> share = ParseShare(share_, 100);
    if (!share) return Fail("--share: {}", share.error().message);
    if (*share == 0) return Fail("--share must be above 0");
    plan.fault.share = *share;
    if (Status chosen = ChooseFault(plan.fault); !chosen) return chosen;
    return probe::SetMethods({method_}, plan);
  }

  Status ChooseFault(wire::Fault& fault) const {
    if (value_) {
      const auto literal = probe::ParseLiteral(*value_);
      if (!literal) return Fail("--return: {}", literal.error().message);
      fault.kind = FaultKind::kReturn;
      fault.value = *literal;
    } else if (delay_) {
      if (delay_->count() == 0 || *delay_ > 1h)
        return Fail("--delay must be above 0, and at most 1h");
      fault.kind = FaultKind::kDelay;
      fault.delay_ns = delay_->count();
    } else if (retry_) {
      fault.kind = FaultKind::kRetry;
    } else if (exception_.size() > wire::kMaxPatternBytes ||
               message_.size() > wire::kMaxLiteralBytes) {
      return Fail("--throw takes at most {} bytes, and --message {}", wire::kMaxPatternBytes,
                  wire::kMaxLiteralBytes);
    } else {
      fault.kind = FaultKind::kThrow;
      fault.exception_type.Set(probe::ToPattern(exception_));
      fault.message.Set(message_.empty() ? "injected by hotwick" : message_);
    }
    return {};
  }

  std::string method_;
  std::optional<std::string> value_;
  std::string exception_;
  std::string message_;
  std::optional<std::chrono::nanoseconds> delay_;
  std::string share_ = "100%";
  bool retry_ = false;
  bool allowed_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeInjectCommand() { return std::make_unique<InjectCommand>(); }

}  // namespace hotwick::cli
