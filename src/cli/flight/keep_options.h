#pragma once

// The flight recorder's options, which `record` and `start` share.

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/command.h"
#include "cli/flight/call_watch.h"
#include "host/recorder/flight/plan.h"
#include "host/recorder/settings.h"

namespace hotwick::cli {

// It outlives the recording.
class KeepOptions {
 public:
  void Declare(Options& options);

  // Adds the plan, and the events that its rules need. The error is one of usage.
  Status Apply(bool launches, recorder::Settings& settings);
  // That saves can be written beside `output`.
  Status CheckFolder(const std::string& output) const;
  bool given() const { return !keep_.empty(); }
  // It is called whenever Describe has news.
  void OnChange(std::function<void()> listener) { on_change_ = std::move(listener); }

  // These three are for after Apply, if it is `given`. Each is one line, without its end.
  std::string DescribePlan() const;
  std::string DescribeSaves() const;
  std::string Json() const;

 private:
  Status ReadLimits();
  Status ReadRules(recorder::Settings& settings);
  Status AddProbe(bool launches, recorder::Settings& settings);

  std::vector<std::string> keep_;
  std::vector<std::string> rules_;
  std::optional<std::chrono::nanoseconds> cool_down_;
  std::optional<int64_t> most_saves_;
  std::string most_saved_;
  bool wait_ = false;

  std::shared_ptr<recorder::KeepPlan> plan_;
  bool has_size_ = false;
  std::optional<CallWatch> calls_;
  recorder::SaveCounts counts_;
  std::function<void()> on_change_;
};

// Adds KeepOptions::Json, unless it is empty, to a summary that is a JSON object.
std::string WithFlightJson(std::string summary, const std::string& flight);

}  // namespace hotwick::cli
