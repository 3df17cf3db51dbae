#pragma once

#include <functional>

#include "host/attach/target.h"
#include "host/os/result.h"
#include "host/recorder/output_file.h"
#include "host/recorder/settings.h"

namespace hotwick::recorder {

// Records a running process until the duration is over, it ends, or we get SIGINT, SIGTERM or
// SIGHUP. `on_sampling` is called once sampling runs.
Status RecordAttached(const attach::Target& target, const Settings& settings, OutputFile output,
                      const std::function<void()>& on_sampling);

// The same into the rotation of `settings`, until the process ends, another recorder attaches to
// it, or `stop_fd` is readable.
Status RecordRotating(const attach::Target& target, const Settings& settings, int stop_fd,
                      const std::function<void()>& on_sampling);

}  // namespace hotwick::recorder
