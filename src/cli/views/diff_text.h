#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "host/analysis/diff.h"
#include "host/analysis/events.h"
#include "host/analysis/losses.h"

namespace hotwick::cli {

struct DiffView {
  struct File {
    std::string path;
    uint64_t interval_ns = 0;
    analysis::Losses losses;
  };

  analysis::Event event = analysis::Event::kCpu;
  File before;
  File after;
  analysis::Diff diff;
  std::optional<double> limit;  // Of a rise, as a share.

  // Those whose share has really risen by more than the limit, the largest rise first.
  std::vector<const analysis::MethodShift*> OverLimit() const;
};

std::string FormatDiff(const DiffView& view, bool colour);
std::string FormatDiffJson(const DiffView& view);

}  // namespace hotwick::cli
