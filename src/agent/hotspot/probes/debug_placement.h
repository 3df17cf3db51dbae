#pragma once

#include "agent/hotspot/probes/debug_state.h"

namespace hotwick::hotspot {

// Sets the plan's breakpoints and watches in a class, and tells the user of each that cannot go
// there. A class that is not linked is left for its ClassPrepare event. It runs no Java code.
void PlaceDebugProbes(DebugState& state, const LoadedClass& loaded);

}  // namespace hotwick::hotspot
