#include <algorithm>
#include <filesystem>

#include "cli/command.h"
#include "cli/selection.h"
#include "cli/units.h"
#include "cli/views/diff_text.h"
#include "cli/views/screen.h"
#include "host/analysis/lines.h"
#include "host/export/diff_page.h"
#include "wire/probe_plan.h"

namespace hotwick::cli {
namespace {

using analysis::Event;

class DiffCommand final : public Command {
 public:
  explicit DiffCommand(Source source) : source_(source), selection_(source) {}

  CommandHelp Help() const override {
    if (source_ == Source::kFleet) {
      return {"fleet diff",
              "Show what got slower in a version, or since an earlier time",
              {"hotwick fleet diff --service shop --from -1d --where version=2 -o diff.html",
               "hotwick fleet diff --service shop --where version=2 --before-where version=1",
               "hotwick fleet diff --service shop --from -1h --before-from -25h"}};
    }
    return {"diff",
            "Show what got slower from one recording to another",
            {"hotwick diff before.wick after.wick -o diff.html",
             "hotwick diff main.wick branch.wick --from 10s --fail-above 5%",
             "hotwick diff before.wick after.wick -e alloc",
             "hotwick diff /var/lib/hotwick --service shop --where version=2"}};
  }

  void Declare(Options& options) override {
    if (source_ == Source::kPath) {
      options.AddText("BEFORE", before_, "", "The recording to compare with, or a daemon's folder");
      options.AddText("[AFTER]", after_, "",
                      "The later one; leave it out to compare two parts of a folder");
    }
    options.AddText("-o,--output", page_, "OUT.html", "Write a differential flame graph too");
    options.AddText(
        "--fail-above", limit_, "POINTS",
        "Exit with 3 if a method's share rises by more, as in 5%, and beyond the noise");
    selection_.DeclareFilters(options);
    baseline_.Declare(options);
    options.AddFlag("--json", json_, "Print one JSON object, with every method");
  }

  int Run() override {
    DiffView view;
    if (const Status usage = Check(view); !usage) return ReportUsage(usage.error().message);
    const Result<Sides> sides = ChooseSides();
    if (!sides) return ReportUsage(sides.error().message);
    if (const Status compared = Compare(*sides, view); !compared)
      return ReportFailure(compared.error());
    if (const Status written = WritePage(view); !written) return ReportFailure(written.error());
    const int printed =
        PrintResult(json_ ? FormatDiffJson(view) : FormatDiff(view, StdoutTakesColour()));
    return printed == kExitDone ? Judge(view) : printed;
  }

 private:
  struct Sides {
    Selection before;
    Selection after;
  };

  Result<Sides> ChooseSides() const {
    Sides sides{selection_.Of(before_), selection_.Of(after_.empty() ? before_ : after_)};
    for (Selection* side : {&sides.before, &sides.after}) {
      if (const Status usage = side->Check(); !usage) return usage.error();
    }
    if (sides.before.is_file()) {
      if (after_.empty())
        return Fail("AFTER is required, as {} is no daemon's folder; see 'hotwick diff --help'",
                    before_);
      if (baseline_.given()) return Fail("the --before options are for a daemon's folder");
      return sides;
    }
    if (!after_.empty() && after_ != before_ && !baseline_.given()) return sides;
    Result<Selection> before = sides.before.Baseline(baseline_);
    if (!before) return before.error();
    return Sides{std::move(*before), std::move(sides.after)};
  }

  Status Check(DiffView& view) const {
    const std::vector<Event> events = selection_.Events();
    if (events.size() > 1) return Fail("diff compares one kind of event: give -e only one");
    if (events == std::vector{Event::kRuntime}) {
      return Fail("diff compares stacks, and the runtime's timeline has none");
    }
    if (events == std::vector{Event::kCrash}) {
      return Fail("diff compares samples, and a crash is none: see each with `report -e crash`");
    }
    if (!page_.empty() && !page_.ends_with(".html") && !page_.ends_with(".htm")) {
      return Fail("--output takes NAME.html; for other programs, use --json");
    }
    for (const std::string& path : {before_, after_}) {
      if (std::error_code absent; std::filesystem::equivalent(path, page_, absent)) {
        return Fail("the output is the recording {} itself: choose another -o", path);
      }
    }
    if (!limit_.empty()) {
      const Result<uint32_t> share = ParseShare(limit_, 100);
      if (!share) return Fail("--fail-above: {}", share.error().message);
      view.limit = static_cast<double>(*share) / wire::kWholeShare;
    }
    return {};
  }

  Status Compare(const Sides& sides, DiffView& view) const {
    view.before.path = sides.before.Title();
    view.after.path = sides.after.Title();
    Result<recording::Recording> before = sides.before.Load();
    if (!before) return before.error();
    Result<recording::Recording> after = sides.after.Load();
    if (!after) return after.error();
    const std::vector<Event> named = selection_.Events();
    view.event = named.empty() ? analysis::DefaultEvent(before->settings) : named.front();
    if (Status ready = Prepare(view.event, *before, view.before); !ready) return ready;
    if (Status ready = Prepare(view.event, *after, view.after); !ready) return ready;
    analysis::AlignGenericNames(*before, *after);
    view.diff = analysis::Compare(*before, *after);
    return {};
  }

  // A gate must not pass for want of samples.
  Status Prepare(Event event, recording::Recording& recording, DiffView::File& file) const {
    analysis::Project(event, recording);
    if (recording.samples.empty()) {
      return Fail("{} has no {} samples to compare: choose the event with -e, or widen the filters",
                  file.path, NameOf(event));
    }
    file.interval_ns = recording.settings.interval_ns;
    file.losses = analysis::CountLosses(recording);
    if (selection_.lines()) analysis::AppendLines(recording);
    analysis::ForgetOffsets(recording);
    return {};
  }

  Status WritePage(const DiffView& view) const {
    if (page_.empty()) return {};
    Result<exports::Output> output = exports::Output::Open(page_);
    if (!output) return output.error();
    exports::WriteDiffPage(view.diff, FormatDiff(view, false), *output);
    return output->Finish();
  }

  static int Judge(const DiffView& view) {
    const auto over = view.OverLimit();
    if (!over.empty()) {
      Tell(fmt::format("{} rose by {:.1f} points, which is over --fail-above{}", over[0]->name,
                       100 * over[0]->RealRise(),
                       over.size() == 1 ? "" : fmt::format(", as did {} more", over.size() - 1)));
      return kExitRegressed;
    }
    if (view.limit && view.diff.most_noise > *view.limit) {
      Tell(
          fmt::format("warning: with so few samples, a rise of up to {:.1f} points can pass "
                      "--fail-above; record for longer, or at a shorter interval",
                      100 * view.diff.most_noise));
    }
    return kExitDone;
  }

  Source source_;
  std::string before_;
  std::string after_;
  std::string page_;
  std::string limit_;
  Selection selection_;
  BaselineOptions baseline_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeDiffCommand(Source source) {
  return std::make_unique<DiffCommand>(source);
}

}  // namespace hotwick::cli
