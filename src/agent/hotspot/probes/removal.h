#pragma once

#include "agent/hotspot/probes/probe_state.h"

namespace hotwick::hotspot {

// Takes the probes out of every class in the ledger. No class is woven afterwards.
void RemoveProbes(ProbeState& state, JNIEnv* jni);

}  // namespace hotwick::hotspot
