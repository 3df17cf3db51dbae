#pragma once

#include <string_view>

#include "cli/doctor/check.h"
#include "host/attach/target.h"

namespace hotwick::cli::doctor {

// What `-e` lacks on that version of the runtime.
Check CheckEvents(attach::RuntimeKind runtime, std::string_view version);

}  // namespace hotwick::cli::doctor
