#pragma once

#include <cstdint>

#include "cli/views/screen.h"
#include "host/analysis/postmortem.h"
#include "host/recording/recording.h"

namespace hotwick::cli {

enum class PostmortemDetail : uint8_t {
  kHeadlines,  // Above the view of another event.
  kSummary,    // After a recording.
  kScreen,     // Each part, in a few lines.
  kAll,
};

// Ends with a gap, unless there is nothing to show. No Squeeze takes a line of it.
void ShowPostmortem(const recording::Recording& recording, const analysis::Postmortem& postmortem,
                    PostmortemDetail detail, Screen& screen);

}  // namespace hotwick::cli
