#pragma once

// What `hotwick threads` prints, from a recording of one process.

#include <string>

#include "host/recording/recording.h"

namespace hotwick::cli {

struct ThreadsStyle {
  bool colour = false;
  bool full = false;  // Every name and frame, and the stacks of the runtime's idle threads.
};

std::string FormatThreads(const recording::Recording& recording, ThreadsStyle style);
std::string FormatThreadsJson(const recording::Recording& recording);

}  // namespace hotwick::cli
