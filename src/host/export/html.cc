#include "host/export/html.h"

#include "host/export/html_payload.h"

namespace hotwick::exports {

// Defined in the file that web/tools/bundle.js writes.
extern const char kPageBeforePayload[];
extern const char kPageAfterPayload[];

void WriteHtml(const recording::Recording& recording, const HtmlOptions& options, Output& output) {
  output.Append(kPageBeforePayload);
  WriteHtmlPayload(recording, options, [&](std::string_view json) { output.Append(json); });
  output.Append(kPageAfterPayload);
}

}  // namespace hotwick::exports
