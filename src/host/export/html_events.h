#pragma once

#include <cstdint>
#include <vector>

#include "host/analysis/events.h"
#include "host/analysis/filter.h"
#include "host/export/html_numbers.h"
#include "host/export/html_sources.h"
#include "host/recording/recording.h"

namespace hotwick::exports {

// A tag ties a sample to its row in a table, so that the table can follow the page's selection.
struct HtmlTags {
  std::vector<uint32_t> events;       // One for each of the recording's.
  std::vector<uint32_t> allocations;  // The same, or none.
};

// The JSON of `EventData` in web/src/profile/payload.ts. Its times count from the start of `range`.
void WriteHtmlEvent(const recording::Recording& recording, analysis::Event event,
                    const HtmlTags& tags, analysis::TimeRange range, HtmlSources& sources,
                    const html::Sink& sink);

bool IsDropped(const recording::Recording& recording, uint32_t stack);

}  // namespace hotwick::exports
