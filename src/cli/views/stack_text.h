#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "host/recording/recording.h"

namespace hotwick::cli {

// A stack's lines, the leaf first and with recursion folded. Where `most` are too few, the native
// frames above the first managed one give way to it. A line counts each part that is left out.
std::vector<std::string> StackLines(const recording::Recording& recording, uint32_t stack,
                                    size_t most);

}  // namespace hotwick::cli
