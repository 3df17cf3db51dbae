#pragma once

// From a profile's sums to events, all at its start. Views judge noise by the number of events, so
// a sum becomes about as many as were drawn for it.

#include <cstdint>
#include <span>
#include <string_view>

#include "host/import/builder.h"
#include "host/import/pprof/columns.h"

namespace hotwick::imports::pprof {

// One sample of the profile.
struct Sum {
  uint32_t thread = 0;
  uint32_t stack = recording::kNoStack;
  uint32_t labels = 0;
  std::string_view state;
  std::string_view lock;
  uint64_t samples = 0;
  uint64_t cpu_ns = 0;
  uint64_t wall_ns = 0;
  uint64_t allocated_objects = 0;
  uint64_t allocated_bytes = 0;
  uint64_t live_objects = 0;
  uint64_t live_bytes = 0;
  uint64_t waits = 0;
  uint64_t waited_ns = 0;
  uint64_t exceptions = 0;
  uint64_t other = 0;
};

// Also sets which events the recording has. With `leaf_is_type`, the stacks of allocations and
// exceptions end in their types, as in our export.
void AddEvents(std::span<const Sum> sums, const Columns& columns, bool leaf_is_type,
               Builder& builder);

}  // namespace hotwick::imports::pprof
