#pragma once

#include <string_view>

#include "host/analysis/diff.h"
#include "host/export/output.h"

namespace hotwick::exports {

// One offline file without a script: `table` as it is, and a differential flame graph at each
// recording's widths.
void WriteDiffPage(const analysis::Diff& diff, std::string_view table, Output& output);

}  // namespace hotwick::exports
