#pragma once

#include <string>
#include <string_view>

#include "host/analysis/postmortem.h"
#include "host/recording/recording.h"

namespace hotwick::exports {

// The members "crashes", "out_of_memory" and "saves", for `report --json` and for the page, as in
// docs/crashes.md. `quote` makes a JSON string.
std::string SpellPostmortem(const recording::Recording& recording,
                            const analysis::Postmortem& postmortem,
                            std::string (*quote)(std::string_view));

}  // namespace hotwick::exports
