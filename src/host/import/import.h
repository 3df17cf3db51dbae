#pragma once

#include <string>
#include <string_view>

#include "host/os/result.h"
#include "host/recording/recording.h"

namespace hotwick::imports {

// Reads a .wick file or another profiler's, gzipped or not, whichever its content is.
Result<recording::Recording> ReadProfile(const std::string& path);
Result<recording::Recording> ParseProfile(std::string_view bytes, const std::string& name);

}  // namespace hotwick::imports
