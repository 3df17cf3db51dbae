#pragma once

#include "agent/hotspot/jvm.h"

namespace hotwick::hotspot {

// Binds the copies of api/Hotwick.java that are loaded, and those that come in this session. A copy
// stays bound, and tells of its new pages between sessions too. For a Java thread.
void FindLabelClasses(const Jvm& jvm, JNIEnv* jni);

}  // namespace hotwick::hotspot
