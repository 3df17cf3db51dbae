#pragma once

#include <vector>

#include "host/analysis/events.h"
#include "host/analysis/filter.h"
#include "host/export/output.h"
#include "host/os/result.h"
#include "host/recording/recording.h"

namespace hotwick::exports {

// A database with events of every kind, if none is `wanted`. `applied` is the filter that the
// recording went through. It fails if the database cannot be built; then `output` has nothing.
Status WriteSqlite(const recording::Recording& recording, Output& output,
                   const std::vector<analysis::Event>& wanted = {},
                   const analysis::Filter& applied = {});

}  // namespace hotwick::exports
