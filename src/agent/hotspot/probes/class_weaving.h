#pragma once

// Puts the plan's probes into one class file, and tells the user of each that cannot go there.

#include <string_view>

#include "agent/hotspot/probes/probe_state.h"

namespace hotwick::hotspot {

struct WeaveRequest {
  const bytecode::ClassFile& file;
  jobject loader;
  jclass running = nullptr;  // Null unless the class is being replaced.
  // When not empty, nothing is woven, and what would have been is refused for this reason.
  std::string_view obstacle;
};

// True if `out` holds a new class file, which is then in the ledger. It runs no Java code.
bool WeaveClass(ProbeState& state, JNIEnv* jni, const WeaveRequest& request, bytecode::Writer& out);

}  // namespace hotwick::hotspot
