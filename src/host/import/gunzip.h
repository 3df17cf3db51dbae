#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "host/recording/recording.h"

namespace hotwick::imports {

struct Unpacked {
  std::string bytes;  // All that came before the problem, if there is one.
  recording::Integrity integrity = recording::Integrity::kComplete;
  size_t offset = 0;  // In the packed bytes, where unpacking ended.
};

bool BeginsAsGzip(std::string_view head);

// Stops once it has more than `size` bytes.
Unpacked GunzipStart(std::string_view packed, size_t size);

// All members. Empty if they have more than `limit` bytes.
std::optional<Unpacked> Gunzip(std::string_view packed, size_t limit);

}  // namespace hotwick::imports
