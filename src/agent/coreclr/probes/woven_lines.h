#pragma once

// Leads from a place in woven IL back to the method's own. Woven code can run long after its probe
// has ended, so this lasts as long as the process. Any thread may call it.

#include <cstdint>
#include <span>

#include "agent/coreclr/profiling_api.h"
#include "rewrite/il/woven_body.h"

namespace hotwick::agent::coreclr {

// Only the first call for a version counts. One that has the method's own IL needs none.
void KeepWovenLines(RejitId version, std::span<const rewrite::il::MapEntry> map);

// Takes an offset in any recompiled version, and gives kNoIlOffset where it is not known.
uint32_t OwnIlOffset(RejitId version, uint32_t offset);

}  // namespace hotwick::agent::coreclr
