#pragma once

#include <string>
#include <vector>

#include "cli/views/screen.h"
#include "host/analysis/findings.h"

namespace hotwick::cli {

// The first few with their evidence, and the next by their claims alone. Nothing if there is none.
void ShowFindings(const recording::Recording& recording,
                  const std::vector<analysis::Finding>& findings, Screen& screen);

// A JSON array.
std::string SpellFindings(const recording::Recording& recording,
                          const std::vector<analysis::Finding>& findings);

}  // namespace hotwick::cli
