#pragma once

#include <string>
#include <vector>

#include "host/analysis/events.h"
#include "host/os/result.h"

namespace hotwick::cli {

struct Events {
  std::vector<analysis::Event> named;  // In the order of the enum, each once.
  bool all = false;

  bool has(analysis::Event event) const;
  wire::EventGroups Groups() const;
};

// Reads the comma list of -e. The error is one of usage.
Result<Events> ParseEvents(const std::string& list);

}  // namespace hotwick::cli
