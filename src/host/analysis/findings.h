#pragma once

// What a recording says, in a few sentences. docs/findings.md has the rules.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/analysis/events.h"
#include "host/analysis/filter.h"
#include "host/recording/recording.h"

namespace hotwick::analysis {

// The part of the data that shows a finding.
struct Link {
  Event event = Event::kCpu;
  std::string method;              // A frame's whole name; empty for all stacks.
  std::optional<TimeRange> range;  // Unless it is about the whole recording.
};

struct Finding {
  std::string_view rule;  // As in "hot-method".
  // Something to mend or to beware of. Otherwise it only says where the time goes.
  bool warns = false;
  uint32_t process = 0;  // Its index.
  // Sentences. They quote names from the recording.
  std::string claim;
  std::string evidence;
  Link link;
};

// The gravest first, from the `events` alone. `applied` is the filter that the recording went
// through. Sites need lines, so this comes before MergeLines.
std::vector<Finding> FindFindings(const recording::Recording& recording, const Filter& applied,
                                  EventSet events);

}  // namespace hotwick::analysis
