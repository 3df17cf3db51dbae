#pragma once

// docs/daemon.md has each of these.

#include <chrono>
#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "host/push/backend.h"
#include "host/recorder/settings.h"
#include "host/recording/model.h"
#include "host/store/archive.h"

namespace hotwick::daemon {

// A process matches if it meets every condition that is not empty.
struct Rule {
  std::string command;  // These two are globs.
  std::string cgroup;
  std::string user;                                // A name or a number.
  std::string runtime;                             // "hotspot" or "coreclr".
  std::map<std::string, std::string> environment;  // Globs, by variable.

  bool ignore = false;
  recording::LabelSet labels;
  recorder::Settings settings;
};

struct Config {
  std::string folder;
  store::Caps caps;
  std::chrono::nanoseconds segment = std::chrono::seconds(60);
  std::chrono::nanoseconds min_age = std::chrono::seconds(5);
  size_t max_targets = 64;
  std::string listen = "127.0.0.1:9747";  // Empty for no metrics.
  recording::LabelSet labels;
  std::vector<Rule> rules;  // The first that matches decides.
  std::vector<push::BackendSettings> backends;
};

// Writes a line of the log. Any thread may call it.
using Tell = std::function<void(const std::string&)>;

}  // namespace hotwick::daemon
