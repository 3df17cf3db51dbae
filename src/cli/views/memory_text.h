#pragma once

#include "cli/views/heap_view.h"
#include "cli/views/report_parts.h"
#include "cli/views/screen.h"
#include "host/analysis/events.h"

namespace hotwick::cli {

// The report's part about `events.alloc` and `events.live`. With `events.cpu`, it leaves out what
// that part has shown: the process and its notes.
void ShowMemory(const HeapView& view, analysis::EventSet events, Detail detail, Screen& screen);

// A few lines, for a screen that many events share.
void ShowMemoryDigest(const HeapView& view, analysis::EventSet events, Screen& screen);

}  // namespace hotwick::cli
