#pragma once

// What `record` and `stop` do with a finished recording.

#include <string>
#include <vector>

#include "host/os/result.h"

namespace hotwick::cli {

// About a dozen terminal-safe lines, or one line of JSON: the object of `report --json`, with its
// lists cut to ten. Either ends in a newline.
Result<std::string> SummarizeRecording(const std::string& path, bool json);

Status ExportPage(const std::string& recording_path, const std::string& html_path,
                  const std::vector<std::string>& source_folders);

}  // namespace hotwick::cli
