#pragma once

#include "host/analysis/events.h"
#include "host/export/trace_file.h"
#include "host/recording/recording.h"

namespace hotwick::exports {

// Draws those of locks, exceptions and the runtime that are among `events`, each at its own time.
void DrawTimeline(const recording::Recording& recording, const analysis::EventSet& events,
                  TraceFile& file);

}  // namespace hotwick::exports
