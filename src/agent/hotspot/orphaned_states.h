#pragma once

// A native thread that attaches while allocations are sampled gets its JVMTI state before it has a
// Thread object. When an event is later turned on for it, JDK 21 makes a second: JDK-8319935. The
// first is never freed and goes on pointing to the thread. Once that has detached, each change of
// any event writes into freed memory.

#include "agent/hotspot/jvm.h"

namespace hotwick::hotspot {

// For a Java thread that has just turned on an event which can be chosen by thread. Leaves each
// such first state without a thread, which the JVM takes for that of an unmounted virtual thread.
void DisownOrphanedStates(const Jvm& jvm);

}  // namespace hotwick::hotspot
