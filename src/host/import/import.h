#pragma once

#include <string>

#include "host/os/result.h"
#include "host/recording/recording.h"

namespace hotwick::imports {

// Reads a .wick file or collapsed text, whichever its content is.
Result<recording::Recording> ReadProfile(const std::string& path);

}  // namespace hotwick::imports
