#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cli/top/feed.h"

namespace hotwick::cli::top {

struct SourcePlan {
  FeedJob job;  // With the events of -e.
  bool keeps_recording = false;
  std::vector<Event> events;  // Those of the job that can be shown.
  std::function<Result<recorder::Settings>(Event)> settings_with;
  uint64_t most_growth_bytes = 0;   // Of a recorder's memory, once its window is full.
  std::vector<std::string> labels;  // As in analysis::Filter. They choose what is shown.
};

// The recordings of one target, one after the other. What a recording takes is fixed as it starts,
// so another event needs another recording, which attaches.
class Source {
 public:
  struct News : Feed::News {
    bool refused = false;  // The event that was asked for. A warning says why.
  };

  explicit Source(SourcePlan plan) : plan_(std::move(plan)) {}

  // One of these comes first.
  Status Attach(pid_t pid);
  Status Launch(const std::vector<std::string>& command, const std::function<void()>& prepare);

  // Does not wait.
  News Read();
  // Records `event` and those of -e, and nothing else. After an error all goes on as it was.
  Status Record(Event event);
  // Why only the events of -e can be recorded; empty if any can.
  std::string WhyFixed() const;
  void Stop();
  // To a launched command.
  void PassOn(int signal) const;

  std::vector<int> fds() const;
  bool launched() const { return launcher_.has_value(); }
  // Set once the last recording is over.
  const std::optional<Status>& outcome() const { return outcome_; }
  bool time_is_up() const;
  // Briefly, since its agent leaves a moment before it has gone. False if it runs on.
  bool AwaitTargetsEnd() const;
  bool command_runs() const { return launcher_ && !launcher_->exit_code(); }
  int command_code() const { return launcher_ ? launcher_->exit_code().value_or(0) : 0; }

 private:
  Feed& current() { return attached_ ? *attached_ : *launcher_; }
  void OnWindow(const Window& window, News& news);
  void KeepLabelled(Window& window, News& news);
  void OnEnd(const Status& outcome, News& news);
  Status Renew();

  SourcePlan plan_;
  std::optional<Feed> launcher_;
  std::optional<Feed> attached_;
  pid_t pid_ = 0;  // To attach to; 0 if there is none.
  std::optional<Event> extra_;
  std::optional<uint64_t> end_ns_;  // Unix.
  std::optional<Status> outcome_;
  bool stopping_ = false;
  bool followed_another_ = false;
  std::optional<bool> warned_of_labels_;  // Whether there were any at the last warning.

  // Of the current recording.
  bool renewing_ = false;
  bool sampled_ = false;
  std::optional<uint64_t> settled_bytes_;
};

}  // namespace hotwick::cli::top
