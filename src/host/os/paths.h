#pragma once

// Paths as text. Nothing here touches a file.

#include <fmt/core.h>

#include <string>
#include <string_view>

namespace hotwick::os {

// What follows the last slash, or all of it.
constexpr std::string_view FileName(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

// Up to and with the last slash; empty without one.
inline std::string FolderOf(std::string_view path) {
  return std::string(path.substr(0, path.rfind('/') + 1));
}

// Leads to what the descriptor holds, whatever has become of its name.
inline std::string PathOfFd(int fd) { return fmt::format("/proc/self/fd/{}", fd); }

}  // namespace hotwick::os
