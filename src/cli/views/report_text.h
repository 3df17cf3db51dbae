#pragma once

#include <string>
#include <vector>

#include "host/analysis/events.h"
#include "host/analysis/filter.h"
#include "host/recording/recording.h"

namespace hotwick::cli {

struct ReportStyle {
  std::string filters;  // Those that were applied, as options.
  analysis::Filter filter;
  bool colour = false;
  std::vector<analysis::Event> events;  // With none, all that were recorded.
  bool idle = false;                    // Whether idle wall time is shown.
};

// One screen.
std::string FormatReport(const recording::Recording& recording, const ReportStyle& style);

// What follows a recording: a few lines for each event.
std::string FormatSummary(const recording::Recording& recording);

}  // namespace hotwick::cli
