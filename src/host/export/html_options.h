#pragma once

#include <vector>

#include "host/analysis/events.h"
#include "host/analysis/filter.h"

namespace hotwick::exports {

class SourceFolders;

struct HtmlOptions {
  analysis::Filter applied;             // That the recording went through, which the page states.
  std::vector<analysis::Event> events;  // Without any, all that were recorded.
  const SourceFolders* sources = nullptr;
};

}  // namespace hotwick::exports
