#pragma once

#include "host/analysis/events.h"
#include "host/export/output.h"
#include "host/recording/recording.h"

namespace hotwick::exports {

// A flame chart for each thread, as trace events. The recording's samples are those of `event`,
// whose weights are times.
void WriteChromeTrace(const recording::Recording& recording, analysis::Event event, Output& output);

}  // namespace hotwick::exports
