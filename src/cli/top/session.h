#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "cli/top/source.h"

namespace hotwick::cli::top {

struct SessionPlan {
  SourcePlan source;
  pid_t pid = 0;  // To attach to, without a command.
  std::vector<std::string> command;
  bool json = false;
  size_t rows = 0;  // Of a snapshot.
};

// Joins the recorder, the model and the terminal, or else prints snapshots. Returns the exit code.
int RunSession(const SessionPlan& plan);

}  // namespace hotwick::cli::top
