#pragma once

// The top values of each label, by the weight of the first event that a report shows.

#include <cstddef>
#include <string>
#include <vector>

#include "cli/views/screen.h"
#include "host/analysis/events.h"
#include "host/os/result.h"
#include "host/recording/recording.h"

namespace hotwick::cli {

inline constexpr const char* kLabelHelp =
    "Keep samples with this label; KEY= keeps those without it (repeatable)";
// Of --label. The error is one of usage.
Status CheckLabelConditions(const std::vector<std::string>& conditions);

// Both give nothing without labels. The second gives a member of an object, after a comma.
void ShowLabels(const recording::Recording& recording, analysis::EventSet events, Screen& screen);
std::string SpellLabels(const recording::Recording& recording, analysis::EventSet events,
                        size_t row_limit);

}  // namespace hotwick::cli
