#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "host/daemon/config.h"
#include "host/os/result.h"

namespace hotwick::cli {

// Reads the TOML of docs/daemon.md. An error begins with `path` and the line, and quotes no secret.
// Paths in it are relative to its folder. If there are `commands`, each is a rule's glob, and they
// take the place of its own rules.
Result<daemon::Config> ParseConfig(std::string_view text, const std::string& path,
                                   const std::vector<std::string>& commands = {});

}  // namespace hotwick::cli
