#pragma once

#include <memory>

#include "agent/hotspot/java_watcher.h"

namespace hotwick::hotspot {

// Sets the plan's probes by rewriting classes. Null when memory has run out.
std::unique_ptr<agent::EventWatcher> NewWeavingProber(const Jvm& jvm, EarlyWatchers& early,
                                                      const agent::WatchContext& context);

}  // namespace hotwick::hotspot
