#pragma once

#include <string>

#include "host/os/result.h"
#include "host/recording/recording.h"

namespace hotwick::store {

// It has one process. Its times are that process's word, so its end is held to when the file was
// last written. One that would take much of a daemon's memory is read as if it were cut there.
Result<recording::Recording> ReadSegment(const std::string& path);

}  // namespace hotwick::store
