#pragma once

#include "host/analysis/events.h"
#include "host/export/output.h"
#include "host/recording/recording.h"

namespace hotwick::exports {

// A gzipped profile.proto, with one sample per distinct thread and stack. Both kAlloc and kLive
// give a heap profile as Go writes it, and choose only its default sample type. Locks give
// a mutex profile as Go writes it. `event` is not kRuntime.
void WritePprof(const recording::Recording& recording, analysis::Event event, Output& output,
                bool label_threads = true);

}  // namespace hotwick::exports
