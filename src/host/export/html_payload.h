#pragma once

#include "host/export/html_numbers.h"
#include "host/export/html_options.h"
#include "host/recording/recording.h"

namespace hotwick::exports {

// The JSON that web/src/profile/payload.ts describes. It is valid UTF-8 and holds no '<', so
// nothing in it can end a script element or open a comment there.
void WriteHtmlPayload(const recording::Recording& recording, const HtmlOptions& options,
                      const html::Sink& sink);

}  // namespace hotwick::exports
