#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "host/analysis/filter.h"
#include "host/recording/recording.h"

namespace hotwick::exports {

// The JSON that web/src/memory/payload.ts describes. It fills `tags`, one for each allocation.
std::string MakeHtmlMemory(const recording::Recording& recording, const analysis::Filter& applied,
                           std::vector<uint32_t>& tags);

}  // namespace hotwick::exports
