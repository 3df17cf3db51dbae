#pragma once

// The class that woven code calls, as in rewrite/bytecode/bridge.h. It is defined once and stays
// for good, since calls in flight and other agents' copies of a class may outlive any session.

#include <cstdint>

#include "agent/hotspot/probes/loaded_class.h"

namespace hotwick::hotspot {

// False if the JVM refuses it. One thread at a time may call these two.
[[nodiscard]] bool DefineBridge(const Java& java);

// The calls that woven code could not report since this was last asked.
uint32_t TakeMissedCalls(JNIEnv* jni);

// The prober runs Java code too, such as class loaders. While this lasts, probes pass over that
// thread. There is one at a time.
class OwnCalls {
 public:
  explicit OwnCalls(JNIEnv* jni);
  OwnCalls(const OwnCalls&) = delete;
  OwnCalls& operator=(const OwnCalls&) = delete;
  ~OwnCalls();
};

}  // namespace hotwick::hotspot
