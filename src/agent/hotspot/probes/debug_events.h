#pragma once

#include <jvmti.h>

namespace hotwick::hotspot {

// Sets the callbacks, which serve the published DebugState. It enables no event.
[[nodiscard]] bool ListenToDebugEvents(jvmtiEnv* jvmti);

}  // namespace hotwick::hotspot
