#pragma once

#include <memory>

#include "agent/core/agent.h"
#include "agent/core/event_watcher.h"

namespace hotwick::agent::coreclr {

// Sets the plan's probe in the modules that are loaded and in those that follow, and removes it.
std::unique_ptr<EventWatcher> NewRejitProber(int runtime_major, Arrival arrival);

}  // namespace hotwick::agent::coreclr
