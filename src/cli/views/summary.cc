#include "cli/views/summary.h"

#include "cli/views/report_json.h"
#include "cli/views/report_text.h"
#include "host/analysis/exhaustion.h"
#include "host/export/html.h"
#include "host/export/html_sources.h"
#include "host/recording/reader.h"

namespace hotwick::cli {

Result<std::string> SummarizeRecording(const std::string& path, bool json) {
  constexpr size_t kJsonRows = 10;
  Result<recording::Recording> recording = recording::ReadRecording(path);
  if (!recording) return recording.error();
  analysis::AddSitesAtExhaustion(*recording);
  return json ? FormatReportJson(*recording, {}, kJsonRows) : FormatSummary(*recording);
}

Status ExportPage(const std::string& recording_path, const std::string& html_path,
                  const std::vector<std::string>& source_folders) {
  const auto sources = exports::SourceFolders::List(source_folders);
  if (!sources) return sources.error();
  Result<recording::Recording> recording = recording::ReadRecording(recording_path);
  if (!recording) return recording.error();
  analysis::AddSitesAtExhaustion(*recording);
  Result<exports::Output> output = exports::Output::Open(html_path);
  if (!output) return output.error();
  exports::WriteHtml(*recording, {.sources = source_folders.empty() ? nullptr : &*sources},
                     *output);
  return output->Finish();
}

}  // namespace hotwick::cli
