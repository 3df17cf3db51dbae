#pragma once

#include <cstddef>

#include "host/recording/recording.h"

namespace hotwick::analysis {

inline constexpr size_t kMostSitesAtExhaustion = 10;

// Gives each `out_of_memory` event its details: the sites that held most memory at the last look
// before it, or why they are not known. It needs every allocation, so it comes before any filter.
void AddSitesAtExhaustion(recording::Recording& recording);

}  // namespace hotwick::analysis
