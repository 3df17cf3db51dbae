#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "host/recording/recording.h"

namespace hotwick::exports {

// The JSON that web/src/probes/payload.ts describes. Its size is bounded. It sets the tags of the
// hits in `tags`, which has one for each of the recording's events.
std::string MakeHtmlProbes(const recording::Recording& recording, std::vector<uint32_t>& tags);

}  // namespace hotwick::exports
