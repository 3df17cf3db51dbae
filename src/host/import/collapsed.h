#pragma once

// Lines of "root;…;leaf COUNT", as the flame graph tools and most profilers write them.

#include <string>
#include <string_view>

#include "host/os/result.h"
#include "host/recording/recording.h"

namespace hotwick::imports {

// Whether it is text, and one of its first lines is a stack with a count.
bool BeginsAsCollapsed(std::string_view head);

// The text has no times, so the recording's interval is 0, and a sample's weight is a line's count.
// Lines that make no sense are left out, and the recording names the first.
Result<recording::Recording> ParseCollapsed(std::string_view bytes, const std::string& name);

}  // namespace hotwick::imports
