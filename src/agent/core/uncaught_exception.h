#pragma once

#include <cstdint>

#include "base/array.h"
#include "base/pages.h"
#include "base/text.h"
#include "wire/event_records.h"

namespace hotwick::agent {

// An exception that will end the process, though its frames have left the stack.
struct UncaughtException : base::PageAllocated {
  static constexpr size_t kMaxPlaces = 1024;

  struct Place {
    base::Text<512> method;
    base::Text<128> file;
    uint32_t line = 0;
  };

  base::Text<wire::kMaxEventTextBytes> type;
  base::Text<wire::kMaxEventTextBytes> message;
  base::Array<Place> places{kMaxPlaces};  // Leaf first.
  bool truncated = false;
};

}  // namespace hotwick::agent
