#pragma once

#include <atomic>
#include <memory>

#include "agent/core/event_watcher.h"
#include "agent/hotspot/jvm.h"

namespace hotwick::hotspot {

// Lists the code cache. It calls the JVM for nothing: JVMTI's events about code come late, make an
// id for every method, and crash some JDKs. It waits for `stubs_known`.
std::unique_ptr<agent::EventWatcher> NewBlobMapper(const Jvm& jvm,
                                                   const std::atomic<bool>& stubs_known,
                                                   const agent::WatchContext& context);

}  // namespace hotwick::hotspot
