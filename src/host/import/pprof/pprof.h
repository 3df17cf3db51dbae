#pragma once

// profile.proto, as Go, hotwick and many other profilers write it.

#include <string>
#include <string_view>

#include "host/os/result.h"
#include "host/recording/recording.h"

namespace hotwick::imports {

bool BeginsAsPprof(std::string_view head);

// It holds sums, so the recording has no times: see host/recording/untimed.h.
Result<recording::Recording> ParsePprof(std::string_view bytes, const std::string& name);

}  // namespace hotwick::imports
