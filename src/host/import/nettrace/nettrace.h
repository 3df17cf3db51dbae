#pragma once

// The traces of .NET's EventPipe, as dotnet-trace and DOTNET_EnableEventPipe write them.

#include <string>
#include <string_view>

#include "host/os/result.h"
#include "host/recording/recording.h"

namespace hotwick::imports {

bool BeginsAsNettrace(std::string_view head);

Result<recording::Recording> ParseNettrace(std::string_view bytes, const std::string& name);

}  // namespace hotwick::imports
