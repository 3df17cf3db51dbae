#include "cli/top/source.h"

#include <algorithm>
#include <thread>

#include "base/clock.h"
#include "host/analysis/amounts.h"
#include "host/analysis/filter.h"
#include "host/analysis/labels.h"
#include "host/attach/attach_check.h"

namespace hotwick::cli::top {
namespace {

// What can be told from outside, before a recording that works is given up.
bool HasEnded(pid_t pid) {
  const auto status = os::ReadTaskStatus(pid);
  return !status || status->state == 'Z';
}

bool IsChild(pid_t pid, pid_t parent) {
  const auto status = os::ReadTaskStatus(pid);
  return status && status->parent_id == parent;
}

}  // namespace

Status Source::Attach(pid_t pid) {
  const auto target = attach::IdentifyTarget(pid);
  if (!target) return target.error();
  FeedJob job = plan_.job;
  if (extra_) {
    const auto settings = plan_.settings_with(*extra_);
    if (!settings) return settings.error();
    job.settings = *settings;
  }
  if (end_ns_) {
    job.settings.duration = std::chrono::nanoseconds(*end_ns_ - std::min(*end_ns_, base::UnixNs()));
  }
  // Once is enough, and --only has chosen.
  if (pid_ != 0) job.settings.recompile = false;
  job.settings.only.clear();
  auto feed = Feed::Attach(*target, job);
  if (!feed) return feed.error();
  attached_ = std::move(*feed);
  pid_ = pid;
  renewing_ = sampled_ = false;
  settled_bytes_.reset();
  return {};
}

Status Source::Launch(const std::vector<std::string>& command,
                      const std::function<void()>& prepare) {
  auto feed = Feed::Launch(command, plan_.job, prepare);
  if (!feed) return feed.error();
  launcher_ = std::move(*feed);
  return {};
}

Source::News Source::Read() {
  if (launcher_ && attached_) launcher_->Read();
  News news{current().Read()};
  if (news.window && !plan_.labels.empty()) KeepLabelled(*news.window, news);
  if (outcome_) return news;
  if (news.window) OnWindow(*news.window, news);
  // One that attached is reaped before the next starts.
  const std::optional<Status> outcome = current().outcome();
  if (outcome && (!attached_ || attached_->exit_code())) OnEnd(*outcome, news);
  return news;
}

void Source::OnWindow(const Window& window, News& news) {
  const recording::Recording& recording = window.recording;
  sampled_ = true;
  if (const auto& duration = plan_.job.settings.duration; duration && !end_ns_) {
    end_ns_ = recording.settings.start_ns + duration->count();
  }
  // Attaching would lose a wrapper's other processes, and those that it has yet to start.
  if (!attached_) {
    const auto pid =
        static_cast<pid_t>(recording.processes.size() == 1 ? recording.processes[0].pid : 0);
    pid_ = pid != 0 && IsChild(pid, launcher_->pid()) ? pid : 0;
  }
  // A recorder remembers each thread and frame that it has seen.
  if (plan_.keeps_recording || renewing_ || current().outcome() ||
      recording.end_ns < recording.settings.start_ns + window.length_ns) {
    return;
  }
  const uint64_t bytes = current().MemoryBytes();
  if (!settled_bytes_) settled_bytes_ = bytes;
  if (bytes <= *settled_bytes_ + plan_.most_growth_bytes) return;
  const std::string grown = fmt::format("the recorder had grown by over {} (--max-growth)",
                                        analysis::FormatSize(plan_.most_growth_bytes));
  const bool renewed = WhyFixed().empty() && Renew();
  news.warnings.push_back(grown + (renewed ? ", so it started afresh" : ", so it stopped"));
  if (!renewed) Stop();
}

void Source::KeepLabelled(Window& window, News& news) {
  recording::Recording& recording = window.recording;
  analysis::ApplyFilter({.labels = plan_.labels}, recording);
  const std::vector<bool> passes = analysis::MatchLabels(plan_.labels, recording);
  const bool has_labels = passes.size() > 1;
  if (std::count(passes.begin(), passes.end(), true) != 0 || warned_of_labels_ >= has_labels)
    return;
  warned_of_labels_ = has_labels;
  news.warnings.push_back("no sample passes --label so far; " +
                          analysis::DescribeLabels(recording));
}

void Source::OnEnd(const Status& outcome, News& news) {
  const bool refused = !outcome && extra_ && !sampled_ && !renewing_ && !stopping_;
  if (refused) {
    news.warnings.push_back(outcome.error().message);
    news.refused = true;
    extra_.reset();
  }
  if (!stopping_ && (refused || renewing_)) {
    if (Status attached = Attach(pid_); !attached) outcome_ = HasEnded(pid_) ? Status{} : attached;
    return;
  }
  // One that we stopped before it began has not failed, if another came before it.
  const bool cut_short = stopping_ && !sampled_ && followed_another_;
  outcome_ = cut_short ? Status{} : outcome;
}

Status Source::Record(Event event) {
  // Waiters and holders are recorded together.
  if (event == Event::kLockHolders) event = Event::kLocks;
  const bool planned = std::ranges::count(plan_.events, event) != 0;
  const std::optional<Event> extra = planned ? std::nullopt : std::optional(event);
  if (extra == extra_ || outcome_) return {};
  if (const std::string why = WhyFixed(); !why.empty()) return Error{why};
  if (Status renewed = Renew(); !renewed) return renewed;
  extra_ = extra;
  return {};
}

Status Source::Renew() {
  const auto target = attach::IdentifyTarget(pid_);
  if (!target) return target.error();
  if (Status possible = attach::CheckAttach(*target); !possible) return possible;
  renewing_ = followed_another_ = true;
  current().Stop();
  return {};
}

std::string Source::WhyFixed() const {
  if (plan_.keeps_recording) return "the recording of -o keeps the events that it began with";
  if (pid_ != 0) return "";
  return sampled_ ? "a wrapper, or several processes, cannot be attached to again"
                  : "no process is recorded yet";
}

void Source::Stop() {
  stopping_ = true;
  current().Stop();
}

void Source::PassOn(int signal) const {
  if (launcher_ && !launcher_->exit_code()) kill(launcher_->pid(), signal);
}

std::vector<int> Source::fds() const {
  return {launcher_ ? launcher_->fd() : -1, attached_ ? attached_->fd() : -1};
}

bool Source::AwaitTargetsEnd() const {
  for (int look = 0; look < 100 && !HasEnded(pid_); ++look) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return HasEnded(pid_);
}

bool Source::time_is_up() const { return end_ns_ && base::UnixNs() >= *end_ns_; }

}  // namespace hotwick::cli::top
