#pragma once

#include <string_view>

#include "agent/hotspot/probes/debug_code.h"

namespace hotwick::hotspot {

// Whether compiled callers may run code of the JVM's own instead, which has no breakpoint.
bool IsIntrinsic(const Jvm& jvm, jmethodID method);

// Why JVMTI's events cannot serve the plan in that method, to continue "cannot probe NAME: "; or
// nothing.
std::string_view DebugObstacle(const LoadedClass& loaded, const bytecode::Member& member,
                               const DebugCode& code);

}  // namespace hotwick::hotspot
