#pragma once

#include <cstdint>

#include "host/recording/recording.h"

namespace hotwick::imports::jfr {

// The JDK gives a thread's first jdk.ObjectAllocationSample all that the thread allocated before
// the recording. Where that shows, it gets the others' mean. Returns the bytes that were taken off.
uint64_t TrimFirstAllocations(recording::Recording& recording);

}  // namespace hotwick::imports::jfr
