#pragma once

#include <string_view>

#include "host/os/result.h"
#include "host/recorder/flight/plan.h"

namespace hotwick::cli {

// Reads one value of --save-when. The error is one of usage.
Result<recorder::SaveRule> ParseSaveRule(std::string_view text);

}  // namespace hotwick::cli
