#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "host/os/result.h"
#include "host/recorder/output_file.h"
#include "host/recorder/settings.h"

namespace hotwick::recorder {

struct LaunchListener {
  std::function<void(std::string_view)> on_warning;
  // Called once, with how the recording ended. The command may still be running.
  std::function<void(const Status&)> on_recorded;
};

// Runs `command` to its end, and gives its exit code. Every JVM and .NET process below it is
// recorded until then, or until the duration is over or we get SIGINT or SIGTERM. Signals that are
// sent to us alone are passed on to it. The error is for a command that was never started.
Result<int> RecordLaunched(const std::vector<std::string>& command, const Settings& settings,
                           OutputFile output, const LaunchListener& listener);

}  // namespace hotwick::recorder
