#pragma once

#include "host/export/html_options.h"
#include "host/export/output.h"
#include "host/recording/recording.h"

namespace hotwick::exports {

// The page that web/ builds, with the recording in it. The caller finishes `output`, which tells of
// failure.
void WriteHtml(const recording::Recording& recording, const HtmlOptions& options, Output& output);

}  // namespace hotwick::exports
