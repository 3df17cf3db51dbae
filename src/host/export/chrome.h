#pragma once

#include <optional>
#include <vector>

#include "host/analysis/events.h"
#include "host/export/output.h"
#include "host/os/result.h"
#include "host/recording/recording.h"

namespace hotwick::exports {

struct TraceContent {
  // Its stacks are drawn as a flame chart for each thread.
  std::optional<analysis::Event> chart;
  // Their events are drawn one by one.
  analysis::EventSet timeline;
};

// Whether a trace can hold it beside the flame chart of another.
bool IsOfTimeline(analysis::Event event);

// All that was recorded and can be drawn, if nothing is `wanted`. It fails if there is nothing
// such, or if a wanted event has no times.
Result<TraceContent> ChooseTraceContent(const recording::Recording& recording,
                                        const std::vector<analysis::Event>& wanted);

// Trace events. The recording's samples are those of the chart's event.
void WriteChromeTrace(const recording::Recording& recording, const TraceContent& content,
                      Output& output);

}  // namespace hotwick::exports
