#pragma once

// The async calls that have begun and are suspended. These are Natives::suspend_call and find_call.
// What an earlier session has left is written over.

#include <cstdint>

#include "agent/coreclr/probes/points.h"

namespace hotwick::agent::coreclr {

void SuspendCall(PointId point, uint32_t task, uint64_t start);
uint64_t FindCall(PointId point, uint32_t task, uint32_t ends);

}  // namespace hotwick::agent::coreclr
