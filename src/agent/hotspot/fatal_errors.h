#pragma once

// Hears the JVM decide to die. Its handlers of SIGSEGV and the like stay as they are: the first
// thing that its error reporter does is to install another, for errors of its own.

#include "agent/hotspot/jvm.h"

namespace hotwick::hotspot {

// Before the first session. `jvm` is never destroyed.
void ListenForFatalErrors(const Jvm& jvm);
// The JVM is up, so it has installed its usual handlers.
void OnJvmHasHandlers();

}  // namespace hotwick::hotspot
