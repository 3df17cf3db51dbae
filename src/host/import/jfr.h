#pragma once

// Recordings of the JDK's Flight Recorder, of async-profiler, and those that we export.

#include <optional>
#include <string>
#include <string_view>

#include "host/os/result.h"
#include "host/recording/recording.h"

namespace hotwick::imports {

bool BeginsAsJfr(std::string_view head);
Result<recording::Recording> ParseJfr(std::string_view bytes, const std::string& name);

// Holds one chunk in memory at a time. Gives nothing unless `path` is a regular file of JFR.
std::optional<Result<recording::Recording>> ReadIfJfr(const std::string& path);

}  // namespace hotwick::imports
