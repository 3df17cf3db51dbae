#pragma once

// Reports the reads and writes of watched fields.

#include "agent/hotspot/probes/debug_frames.h"

namespace hotwick::hotspot {

// By bytecode or JNI, just before it happens. `named` is the field's class or one below it, and
// `written` is null for a read.
void ReportFieldEvent(const DebugVisit& visit, jclass named, jobject owner, jfieldID id,
                      const jvalue* written);

// At the start and at the end of a getter or setter of java.lang.reflect.Field. Only the end tells
// whether the access was allowed.
void EnterReflection(const DebugVisit& visit, const DebugMethod& method);
void LeaveReflection(const DebugVisit& visit, ThreadCalls& calls, const CallEnd& end);

}  // namespace hotwick::hotspot
