#include "cli/top/command.h"

#include <algorithm>

#include "cli/record_options.h"
#include "cli/record_target.h"
#include "cli/top/session.h"
#include "cli/units.h"
#include "cli/views/labels_view.h"

namespace hotwick::cli {
namespace {

using analysis::Event;
using std::chrono_literals::operator""s;

std::vector<Event> ShownEvents(const recorder::Settings& settings) {
  const std::vector<Event> recorded =
      analysis::RecordedEvents({.cpu = settings.cpu,
                                .alloc_interval_bytes = settings.heap.interval_bytes,
                                .groups = settings.groups});
  std::vector<Event> events;
  for (const Event event : top::kShownEvents) {
    if (std::ranges::count(recorded, event) != 0) events.push_back(event);
  }
  return events;
}

class TopCommand final : public Command {
 public:
  CommandHelp Help() const override {
    return {"top",
            "Watch the hottest methods and threads, live; press ? for the keys",
            {"hotwick top --pid 4242", "hotwick top --name shop.dll -e wall,locks",
             "hotwick top -o run.wick -- java -jar app.jar",
             "hotwick top --pid 4242 -d 1m --refresh 10s --json"}};
  }

  void Declare(Options& options) override {
    target_.Declare(options);
    record_.Declare(options,
                    "What to record throughout: a comma list of cpu (default), wall, alloc, locks "
                    "and exceptions; or all. The e key switches to others too",
                    "Keep the whole recording (default: none); NAME.html writes the page and "
                    "NAME.wick");
    target_.DeclareOnly(options);
    options.AddTexts("--label", labels_, "KEY=GLOB", kLabelHelp);
    options.AddDuration("--window", window_,
                        "How far back the view reaches, 1s to 5m (default: 10s)");
    options.AddDuration("--refresh", refresh_, "The time between views, 1s or more (default: 1s)");
    options.AddNumber("--rows", rows_, 1, 1'000'000,
                      "The most methods, and threads, in a printed snapshot (default: 15)");
    options.AddText("--max-growth", growth_, "SIZE",
                    "Start a recorder afresh once its memory has grown by this (default: 256MB)");
    options.AddFlag("--json", json_, "Print each view as a line of JSON, even on a terminal");
    target_.DeclareCommand(options);
  }

  int Run() override {
    if (const Status usage = target_.Check("top"); !usage)
      return ReportUsage(usage.error().message);
    const auto source = PlanSource();
    if (!source) return ReportUsage(source.error().message);
    top::SessionPlan plan{.source = *source,
                          .command = target_.command(),
                          .json = json_,
                          .rows = static_cast<size_t>(rows_.value_or(15))};
    if (!target_.launches()) {
      const auto target = target_.running().Find();
      if (!target) return ReportFailure(target.error());
      plan.pid = target->pid;
    }
    return top::RunSession(plan);
  }

 private:
  // The error is one of usage.
  Result<top::SourcePlan> PlanSource() const {
    auto settings = record_.Settings();
    if (!settings) return settings.error();
    settings->only = target_.only();
    const bool keeps = record_.has_output();
    const std::vector<Event> events = ShownEvents(*settings);
    const bool hidden = settings->heap.live || settings->groups.has(wire::EventGroup::kRuntime);
    if (events.empty() || (hidden && !keeps && !settings->lenient)) {
      return Fail(
          "top shows -e cpu, wall, alloc, locks and exceptions; for live objects use `hotwick "
          "leaks`, and for the runtime `hotwick record`");
    }
    if (!keeps) {
      settings->heap.live = settings->heap.gc_detail = false;
      wire::EventGroups unseen;
      unseen.Add(wire::EventGroup::kRuntime);
      settings->groups.bits &= ~unseen.bits;
    }
    const std::chrono::nanoseconds window = window_.value_or(10s);
    const std::chrono::nanoseconds refresh = refresh_.value_or(1s);
    if (window < 1s || window > 300s) return Fail("--window must be between 1s and 5m");
    if (refresh < 1s) return Fail("--refresh must be 1s or more");
    if (const Status usage = CheckLabelConditions(labels_); !usage) return usage.error();
    const auto growth = ParseSize(growth_);
    if (!growth) return Fail("--max-growth: {}", growth.error().message);
    return top::SourcePlan{
        .job = {*settings, keeps ? record_.Paths() : OutputPaths{"/dev/null"},
                static_cast<uint64_t>(window.count()), static_cast<uint64_t>(refresh.count())},
        .keeps_recording = keeps,
        .events = events,
        .settings_with = [this](Event extra) { return record_.Settings(extra); },
        .most_growth_bytes = *growth,
        .labels = labels_};
  }

  RecordTarget target_;
  RecordOptions record_;
  std::vector<std::string> labels_;
  std::optional<std::chrono::nanoseconds> window_;
  std::optional<std::chrono::nanoseconds> refresh_;
  std::optional<int64_t> rows_;
  std::string growth_ = "256MB";
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeTopCommand() { return std::make_unique<TopCommand>(); }

}  // namespace hotwick::cli
