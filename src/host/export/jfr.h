#pragma once

#include <vector>

#include "host/analysis/events.h"
#include "host/analysis/filter.h"
#include "host/export/output.h"
#include "host/os/result.h"
#include "host/recording/recording.h"

namespace hotwick::exports {

// Fails for an event that JFR has no type for.
Status CheckJfrEvents(const std::vector<analysis::Event>& wanted);

// A chunk for each process, with all events that have a type unless some are `wanted`. Fails if a
// chunk would be too large for its readers.
Status WriteJfr(const recording::Recording& recording, const analysis::Filter& applied,
                const std::vector<analysis::Event>& wanted, Output& output);

}  // namespace hotwick::exports
