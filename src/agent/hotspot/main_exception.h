#pragma once

// An exception that ends `main`. The launcher detaches its thread with that exception pending,
// waits there for the other threads, and then exits with 1. Exceptions cost nothing meanwhile.

#include "agent/hotspot/jvm.h"

namespace hotwick::hotspot {

// Between these, the JavaVM has a copy of its table of functions. For the control thread.
void WatchMainsEnd(const Jvm& jvm);
void StopWatchingMainsEnd(const Jvm& jvm);

// At the JVM's death. If that comes on another thread, the program has chosen its own exit code.
void ReportMainsException();

}  // namespace hotwick::hotspot
