#pragma once

// Each of these decides whether the call of the top frame gets the plan's fault, and makes it.

#include "agent/hotspot/probes/debug_frames.h"

namespace hotwick::hotspot {

// At the method's first instruction.
void ReturnEarly(const DebugVisit& visit, const DebugMethod& method);

// At the end of the innermost call. If this is true, the call stays open for its second run.
bool RunAgain(const DebugVisit& visit, ThreadCalls& calls, const CallEnd& end, EndedFrame& frame);

}  // namespace hotwick::hotspot
