#pragma once

#include "host/analysis/events.h"
#include "host/export/output.h"
#include "host/recording/recording.h"

namespace hotwick::exports {

// A sampled profile for each thread. The recording's samples are those of `event`.
void WriteSpeedscope(const recording::Recording& recording, analysis::Event event, Output& output);

}  // namespace hotwick::exports
