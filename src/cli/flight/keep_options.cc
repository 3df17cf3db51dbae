#include "cli/flight/keep_options.h"

#include <algorithm>

#include "base/clock.h"
#include "cli/flight/save_rules.h"
#include "cli/units.h"
#include "host/os/text.h"
#include "host/probe/arguments.h"
#include "host/recorder/flight/save_folder.h"

namespace hotwick::cli {
namespace {

using recorder::SaveRule;
using Kind = SaveRule::Kind;

constexpr uint64_t kUsualBytes = uint64_t{256} << 20;
constexpr uint64_t kFewestBytes = uint64_t{16} << 10;
constexpr uint64_t kMostBytes = uint64_t{1} << 30;
constexpr std::chrono::seconds kUsualCoolDown{60};
constexpr int64_t kUsualSaves = 20;
constexpr uint64_t kUsualSavedBytes = uint64_t{2} << 30;
// Slow calls are shown at this rate at most, and the probe may take this share of a core.
constexpr uint32_t kHitsPerSecond = 1000;
constexpr uint32_t kMostProbeCost = wire::kWholeShare / 4;

std::string TextOrNull(const std::string& text) {
  return text.empty() ? "null" : os::JsonString(text);
}

}  // namespace

void KeepOptions::Declare(Options& options) {
  options.AddTexts("--keep", keep_, "SPAN|SIZE",
                   "Be a flight recorder: hold only the last 5m, or 200MB, in memory, and save it "
                   "on a rule, a crash, running out of memory, a JVM's SIGQUIT or `hotwick save`");
  options.AddTexts("--save-when", rules_, "RULE",
                   "With --keep: 'cpu>80% for 10s', 'gc>200ms', 'pause>200ms', 'heap>90%', "
                   "'rss>2GB', 'exception *Timeout*' or 'call Cart.total>50ms'; may be repeated");
  options.AddDuration("--cool-down", cool_down_,
                      "The least time between automatic saves (default: 1m)");
  options.AddNumber("--max-saves", most_saves_, 1, 1'000'000,
                    "Save no more once N automatic saves lie beside the output (default: 20)");
  options.AddText("--max-saved", most_saved_, "SIZE",
                  "The same for their size together (default: 2GB)");
  options.AddFlag("--wait", wait_, "Let a rule name a method that is not yet loaded");
}

Status KeepOptions::Apply(bool launches, recorder::Settings& settings) {
  if (!given()) {
    if (rules_.empty() && !cool_down_ && !most_saves_ && most_saved_.empty() && !wait_) return {};
    return Fail(
        "--save-when, --cool-down, --max-saves, --max-saved and --wait are for a flight recorder: "
        "add --keep 5m");
  }
  plan_ = std::make_shared<recorder::KeepPlan>();
  plan_->tell = Tell;
  plan_->on_counts = [this](const recorder::SaveCounts& counts) {
    counts_ = counts;
    if (on_change_) on_change_();
  };
  plan_->judge = [this] { return calls_ ? calls_->Judge() : Status{}; };
  settings.keep = plan_;
  if (Status read = ReadLimits(); !read) return read;
  if (Status read = ReadRules(settings); !read) return read;
  return AddProbe(launches, settings);
}

Status KeepOptions::ReadLimits() {
  plan_->bytes = kUsualBytes;
  for (const std::string& text : keep_) {
    const auto span = ParseDuration(text);
    const auto bytes = ParseSize(text);
    if (!span && (!bytes || text.find_first_not_of("0123456789.") == std::string::npos)) {
      return Fail("--keep takes a duration such as 5m or a size such as 200MB, not '{}'", text);
    }
    if (span ? plan_->span_ns.has_value() : std::exchange(has_size_, true)) {
      return Fail("--keep takes at most one duration and one size");
    }
    if (span) plan_->span_ns = span->count();
    if (!span) plan_->bytes = *bytes;
  }
  if (plan_->span_ns.value_or(UINT64_MAX) < base::kNsPerSecond) {
    return Fail("--keep must be at least 1s");
  }
  if (plan_->bytes < kFewestBytes || plan_->bytes > kMostBytes) {
    return Fail("a size for --keep must be between 16k and 1GB");
  }
  plan_->cool_down_ns = cool_down_.value_or(kUsualCoolDown).count();
  plan_->most_saves = most_saves_.value_or(kUsualSaves);
  const auto saved = most_saved_.empty() ? kUsualSavedBytes : ParseSize(most_saved_);
  if (!saved) return Fail("--max-saved: {}", saved.error().message);
  plan_->most_saved_bytes = *saved;
  const uint64_t one_save = has_size_ ? plan_->bytes : kFewestBytes;
  if (*saved >= one_save) return {};
  return Fail("--max-saved must have room for one save: give at least {}", FormatSize(one_save));
}

Status KeepOptions::ReadRules(recorder::Settings& settings) {
  for (const std::string& text : rules_) {
    auto rule = ParseSaveRule(text);
    if (!rule) return rule.error();
    if (rule->kind == Kind::kCpu) {
      settings.cpu = true;
    } else if (rule->kind == Kind::kException) {
      settings.groups.Add(wire::EventGroup::kExceptions);
    } else if (rule->kind != Kind::kCall) {
      settings.groups.Add(wire::EventGroup::kRuntime);
    }
    plan_->rules.push_back(std::move(*rule));
  }
  return {};
}

// A process takes one probe, so it shows the calls that are too slow for any of the rules.
Status KeepOptions::AddProbe(bool launches, recorder::Settings& settings) {
  probe::Request request;
  wire::ProbePlan& plan = request.plan;
  plan.slower_than_ns = UINT64_MAX;
  std::vector<std::string> methods;
  for (const SaveRule& rule : plan_->rules) {
    if (rule.kind != Kind::kCall) continue;
    if (std::ranges::count(methods, rule.glob) == 0) methods.push_back(rule.glob);
    plan.slower_than_ns = std::min(plan.slower_than_ns, std::max<uint64_t>(rule.above, 1));
  }
  if (methods.empty()) {
    return wait_ ? Fail("--wait is for a rule such as 'call Cart.total>50ms'") : Status{};
  }
  if (const Status set = probe::SetMethods(methods, plan); !set) {
    return Fail("--save-when: {}", set.error().message);
  }
  plan.with_hits = 1;
  plan.wait = wait_ || launches ? 1 : 0;
  plan.rate = plan.burst = kHitsPerSecond;
  plan.max_cost = kMostProbeCost;
  settings.probe = std::make_shared<recorder::ProbeJob>(recorder::ProbeJob{
      .request = request, .listener = calls_.emplace(plan), .kept = true, .summed_up = false});
  return {};
}

Status KeepOptions::CheckFolder(const std::string& output) const {
  return given() ? recorder::SaveFolder(output).Check() : Status{};
}

std::string KeepOptions::DescribePlan() const {
  std::string text = "keeping the last ";
  if (plan_->span_ns) text += analysis::Time(*plan_->span_ns) + (has_size_ ? ", up to " : "");
  if (has_size_) text += FormatSize(plan_->bytes);
  for (const SaveRule& rule : plan_->rules) {
    text += (&rule == plan_->rules.data() ? "; saving when '" : " or '") + rule.text + "'";
  }
  return text;
}

std::string KeepOptions::DescribeSaves() const {
  std::string text = analysis::Many(counts_.saved, "save", "saves");
  if (!counts_.last_file.empty()) text += ", the last to " + counts_.last_file;
  if (const std::string missed = counts_.DescribeMissed(); !missed.empty()) text += "; " + missed;
  return counts_.last_failure.empty() ? text : text + ": " + counts_.last_failure;
}

std::string KeepOptions::Json() const {
  std::string rules;
  for (const SaveRule& rule : plan_->rules) {
    rules += (rules.empty() ? "" : ",") + os::JsonString(rule.text);
  }
  return fmt::format(
      R"({{"span_ns":{},"bytes":{},"rules":[{}],"saves":{},"suppressed_by_cool_down":{},)"
      R"("suppressed_by_caps":{},"failed":{},"last_save":{},"last_error":{}}})",
      plan_->span_ns ? std::to_string(*plan_->span_ns) : "null", plan_->bytes, rules, counts_.saved,
      counts_.cooled, counts_.capped, counts_.failed, TextOrNull(counts_.last_file),
      TextOrNull(counts_.last_failure));
}

std::string WithFlightJson(std::string summary, const std::string& flight) {
  const size_t end = summary.rfind('}');
  if (!flight.empty() && end != std::string::npos) summary.insert(end, ",\"keep\":" + flight);
  return summary;
}

}  // namespace hotwick::cli
