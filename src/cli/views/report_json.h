#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "cli/views/report_text.h"
#include "host/recording/recording.h"

namespace hotwick::cli {

// The object of docs/reports.md, as one line. No list of methods, paths, threads, sites or types is
// longer than `row_limit`.
std::string FormatReportJson(const recording::Recording& recording, const ReportStyle& style,
                             size_t row_limit = SIZE_MAX);

}  // namespace hotwick::cli
