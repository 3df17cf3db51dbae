#include "cli/probe/console.h"

#include <sys/ioctl.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "base/clock.h"
#include "cli/command.h"
#include "cli/probe/tally_text.h"
#include "cli/units.h"
#include "cli/views/event_view.h"
#include "cli/views/screen.h"
#include "host/os/text.h"
#include "host/probe/json.h"

namespace hotwick::cli {
namespace {

constexpr size_t kMostRefusalsTold = 12;
constexpr size_t kMostForOneReason = 3;
constexpr uint64_t kLongArmingNs = 3 * base::kNsPerSecond;
constexpr uint64_t kLivePeriodNs = 200 * base::kNsPerMs;

std::string DescribeSites(const wire::ProbePlan& plan, const probe::Progress& progress) {
  if (plan.kind == wire::ProbeKind::kLog) {
    return fmt::format("{}:{}", plan.patterns[0].view(), plan.line);
  }
  if (progress.sites.empty()) return fmt::format("'{}'", plan.patterns[0].view());
  if (progress.sites.size() == 1) return progress.sites.front().name;
  return fmt::format("{} {}", FormatNumber(progress.sites.size()),
                     plan.kind == wire::ProbeKind::kWatch ? "fields" : "methods");
}

}  // namespace

// A launched program shares the terminal, and would write between our lines.
ProbeConsole::ProbeConsole(const probe::Request& request, const ProbeStyle& style)
    : request_(request),
      style_(style),
      live_(request.plan.kind == wire::ProbeKind::kTrace && !style.json && !style.launched &&
            !style.interval && StdoutTakesColour()),
      text_(request, style),
      outcome_(request.plan) {}

void ProbeConsole::OnHit(const probe::Hit& hit) {
  // Each process has the whole limit. Faults that were made are all shown.
  const uint64_t limit = request_.plan.limit;
  if (++hits_ > limit && limit != 0 && hit.kind != wire::HitKind::kFault) return;
  wants_end_ |= hits_ == limit && hit.kind != wire::HitKind::kFault;
  if (out_.full()) {
    ++unprinted_;
    return;
  }
  EraseLive();
  if (!style_.json) return out_.Add(text_.Format(hit));
  if (!std::ranges::equal(hit.frames, last_frames_)) {
    last_frames_.assign(hit.frames.begin(), hit.frames.end());
    last_stack_ = probe::StackElements(hit);
  }
  out_.Add(probe::HitLine(request_, hit, last_stack_));
}

void ProbeConsole::OnProgress(const probe::Progress& progress) {
  Told& told = told_[progress.pid];
  TellNews(progress, told);
  // Hits can reach the limit before the agent has said that the probe is in place.
  wants_end_ |= (progress.limit_reached && progress.armed) || progress.cost != 0;
  const uint64_t now_ns = base::MonotonicNs();
  if (told.armed && !wants_end_ && (live_ || style_.interval)) {
    const uint64_t period_ns = live_ ? kLivePeriodNs : style_.interval->count();
    if (now_ns >= told.counts_ns + period_ns && !out_.full()) {
      told.counts_ns = now_ns - (now_ns - told.counts_ns) % period_ns;
      live_ ? DrawLive(progress) : PrintCounts("progress", progress);
    }
  }
  // The first hits wait for the line that says that the probe is in place.
  if (armed_) out_.Offer();
}

void ProbeConsole::TellNews(const probe::Progress& progress, Told& told) {
  for (; told.refusals < progress.refusals.size(); ++told.refusals) {
    const probe::Refusal& refusal = progress.refusals[told.refusals];
    if (reasons_.size() == kMostRefusalsTold || reasons_.count(refusal.why) == kMostForOneReason) {
      ++untold_refusals_;
    } else {
      reasons_.insert(refusal.why);
      Say(fmt::format("cannot probe {}: {}", refusal.name, refusal.why));
    }
  }
  if (!progress.armed) {
    if (base::MonotonicNs() > told.counts_ns + kLongArmingNs &&
        !std::exchange(told.patience, true)) {
      Say(fmt::format("still setting the probe in process {}; a wide glob takes a while",
                      progress.pid));
    }
    return;
  }
  if (!std::exchange(told.armed, true)) {
    told.counts_ns = base::MonotonicNs();
    Announce(progress);
  }
  // The notes of a log may tell why it has found nothing.
  const bool notes_matter = request_.plan.kind == wire::ProbeKind::kLog ||
                            (!progress.sites.empty() && !outcome_.IsHopeless(progress));
  for (; told.notes < progress.notes.size() && notes_matter; ++told.notes) {
    const std::string& note = progress.notes[told.notes];
    if (notes_.insert(note).second) Say("note: " + note);
  }
  armed_ = true;
}

void ProbeConsole::Announce(const probe::Progress& progress) {
  if (outcome_.IsHopeless(progress)) {
    wants_end_ = true;
    return;
  }
  const std::string until = style_.duration   ? "for " + FormatDuration(*style_.duration)
                            : style_.launched ? "until it ends"
                                              : "until Ctrl-C";
  const uint64_t limit = request_.plan.limit;
  const std::string or_limit = limit == 0 ? "" : ", or for " + Many(limit, "hit", "hits");
  const bool waits = progress.sites.empty() && !style_.launched;
  Say(fmt::format("probing {} in process {} {}{}{}", DescribeSites(request_.plan, progress),
                  progress.pid, until, or_limit, waits ? "; it is not yet loaded" : ""));
}

void ProbeConsole::OnEnd(const probe::Progress& progress, bool whole) {
  TellNews(progress, told_[progress.pid]);
  told_.erase(progress.pid);
  outcome_.Add(progress);
  EraseLive();
  if (!outcome_.IsHopeless(progress)) PrintCounts("summary", progress);
  out_.Offer();
  for (const std::string& loss : DescribeLosses(progress)) Say(loss);
  if (!whole && !progress.sites.empty()) {
    Say(fmt::format("process {} was killed or stopped, so its last moment's counts are missing",
                    progress.pid));
  }
}

Status ProbeConsole::Conclude() {
  if (Status written = out_.Drain(); !written) return written;
  if (untold_refusals_ != 0) {
    Tell(fmt::format("{} more could not be probed; name one to hear why",
                     FormatNumber(untold_refusals_)));
  }
  if (unprinted_ != 0) {
    Tell(fmt::format("{} hits went unshown, since stdout was read too slowly",
                     FormatNumber(unprinted_)));
  }
  if (const std::string remark = outcome_.Remark(); !remark.empty()) Tell(remark);
  return outcome_.Judge();
}

void ProbeConsole::Say(std::string_view message) {
  EraseLive();
  if (armed_) out_.Offer();
  Tell(message);
}

void ProbeConsole::PrintCounts(std::string_view type, const probe::Progress& progress) {
  if (!style_.json) {
    const std::string table =
        FormatTallies(request_.plan.kind, progress.sites, {40, 3, StdoutTakesColour()});
    return out_.Add(table.empty() ? "" : "\n" + table);
  }
  for (const probe::Site& site : progress.sites) {
    if (!site.superseded()) out_.Add(probe::SummaryLine(type, request_, progress.pid, site));
  }
}

// What is to be erased again must neither wrap nor scroll out of sight.
void ProbeConsole::DrawLive(const probe::Progress& progress) {
  winsize window{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) != 0 || window.ws_row == 0) window = {24, 80};
  const std::string table = "\n" + FormatTallies(request_.plan.kind, progress.sites, {8, 1});
  EraseLive();
  for (std::string_view rest = table; !rest.empty() && live_lines_ + 1 < window.ws_row;
       ++live_lines_) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    out_.Add(os::KeepStart(line, std::max(window.ws_col - 1, 1)) + "\n");
    rest.remove_prefix(line.size() + 1);
  }
}

void ProbeConsole::EraseLive() {
  if (live_lines_ != 0) out_.Add(fmt::format("\r\x1b[{}A\x1b[J", std::exchange(live_lines_, 0)));
}

}  // namespace hotwick::cli
