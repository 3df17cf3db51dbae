#pragma once

// The manifest of a .NET single-file program, which may be any bytes.

#include <cstdint>
#include <map>
#include <string>

#include "unwind/memory.h"

namespace hotwick::symbols {

struct BundledFile {
  uint64_t offset = 0;
  uint64_t size = 0;
  uint64_t deflated_size = 0;  // 0 if it is stored as it is.
};

// By their paths in the bundle. There are none in any other executable.
using Bundle = std::map<std::string, BundledFile>;

// `executable` has the file's bytes from address 0 on.
Bundle ReadBundle(const unwind::Memory& executable, uint64_t size);

}  // namespace hotwick::symbols
