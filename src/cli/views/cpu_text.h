#pragma once

// The report's part about the CPU.

#include "cli/views/event_view.h"
#include "cli/views/report_text.h"
#include "cli/views/screen.h"

namespace hotwick::cli {

// These two also show the process and its notes.
void ShowCpu(const recording::Recording& recording, const ReportStyle& style, Screen& screen);
void ShowCpuBriefly(const recording::Recording& recording, const ReportStyle& style,
                    Screen& screen);

void ShowCpuAmongOthers(const EventView& view, Screen& screen);

}  // namespace hotwick::cli
