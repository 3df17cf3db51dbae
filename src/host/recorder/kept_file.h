#pragma once

// The kernel's small files that are read again and again. One that stays open costs a third as
// much to read, and never becomes another process's.

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <string>

#include "host/os/file.h"

namespace hotwick::recorder {

// Not open if it is missing.
inline os::Fd KeepFile(const std::string& path) {
  return os::Fd(open(path.c_str(), O_RDONLY | O_CLOEXEC));
}

// Empty if it cannot be read.
inline std::string TextNow(const os::Fd& file) {
  std::array<char, 4096> text;
  const ssize_t size = file ? pread(file.get(), text.data(), text.size(), 0) : 0;
  return {text.data(), size > 0 ? static_cast<size_t>(size) : 0};
}

}  // namespace hotwick::recorder
