#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

#include "host/os/result.h"

namespace hotwick::recording {

// Reads a file of up to 2 GB, which may be a pipe. `check_head` sees its first `head_size` bytes
// before the rest is read, so that a large foreign file is refused at once.
Result<std::string> ReadFileBytes(const std::string& path, size_t head_size,
                                  const std::function<Status(std::string_view)>& check_head);

}  // namespace hotwick::recording
