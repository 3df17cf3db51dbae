#pragma once

#include "agent/hotspot/probes/probe_state.h"

namespace hotwick::hotspot {

// Probes the loaded classes that neither the hook nor an earlier sweep has seen.
void SweepClasses(ProbeState& state, JNIEnv* jni);

}  // namespace hotwick::hotspot
