#pragma once

// Each copy of api/Hotwick.java tells of its pages through a native method, which the JVM finds
// among this library's exports, between sessions too. Listening for the class instead would make
// the JVM keep a state for every virtual thread, which doubles the cost of starting one.

#include "agent/hotspot/jvm.h"

namespace hotwick::hotspot {

// Comes before any Java code can call the agent. `jvm` lives for good.
void ExpectLabelClasses(const Jvm& jvm);
// Reads the pages that are older than the agent. For a Java thread; only the first call works.
void FindLabelClasses(JNIEnv* jni);

}  // namespace hotwick::hotspot
