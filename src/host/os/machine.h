#pragma once

// Questions about this machine and its files, for callers that have no use for an error.

#include <string>

namespace hotwick::os {

std::string HostName();

// Empty if it cannot be read.
std::string TextOf(const std::string& path);

bool IsRegular(int fd);

// False if it is on a mount that is known to be noexec.
bool AllowsCode(const std::string& path);

}  // namespace hotwick::os
