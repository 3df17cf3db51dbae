#pragma once

#include <memory>

#include "agent/hotspot/java_watcher.h"

namespace hotwick::hotspot {

// Whether the plan's probe is set through JVMTI's debugging events. They have no way to throw, and
// add nothing to a delay, so those two faults are woven with --debug too.
bool UsesDebugEvents();

// Sets the plan's probes without changing a class. Null when memory has run out.
std::unique_ptr<agent::EventWatcher> NewDebugProber(const Jvm& jvm, EarlyWatchers& early,
                                                    const agent::WatchContext& context);

}  // namespace hotwick::hotspot
