#pragma once

#include <cstdint>
#include <optional>

#include "agent/hotspot/jvm.h"

namespace hotwick::hotspot {

struct HeapSize {
  uint64_t used = 0;
  uint64_t committed = 0;
};

// What java.lang.Runtime would say, with no Java code run. It is for a Java thread, and waits for
// the end of a collection. Inside one, only a PausedHeap may be read.
std::optional<HeapSize> ReadHeapSize(const Jvm& jvm);
// Likewise, the most that it may grow to.
std::optional<uint64_t> ReadHeapLimit(const Jvm& jvm);

}  // namespace hotwick::hotspot
