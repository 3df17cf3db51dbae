#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "cli/views/screen.h"
#include "host/analysis/probes.h"
#include "host/probe/model.h"

namespace hotwick::cli {

// A table of the first `most_rows`, once it has sorted them: most time first, and then most calls.
void ShowSummaries(std::vector<analysis::ProbeSummary>& summaries, size_t most_rows,
                   Screen& screen);

// A table of at most `most_rows` sites, and histograms of the first `most_histograms` of them.
struct TallyLayout {
  size_t most_rows;
  size_t most_histograms;
  bool colour = false;
};

std::string FormatTallies(wire::ProbeKind kind, std::span<const probe::Site> sites,
                          const TallyLayout& layout);

}  // namespace hotwick::cli
