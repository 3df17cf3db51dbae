#pragma once

#include "host/daemon/config.h"
#include "host/os/result.h"

namespace hotwick::daemon {

// Records until SIGINT, SIGTERM or SIGHUP. It fails only before it has attached to anything.
Status RunDaemon(const Config& config, const Tell& tell);

}  // namespace hotwick::daemon
