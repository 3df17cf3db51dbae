#pragma once

#include <sys/types.h>

#include <ctime>
#include <string>
#include <string_view>
#include <vector>

#include "host/os/result.h"

namespace hotwick::cli {

// Turns an agent's "event=cpu,alloc,output=%p.wick" into the words of a command line. In the
// output's name, %p is `pid`, %t is `start` in UTC, and %% is a percent sign.
Result<std::vector<std::string>> WordsOfAgentOptions(std::string_view options, pid_t pid,
                                                     time_t start);

}  // namespace hotwick::cli
