#pragma once

#include <span>

#include "agent/hotspot/jvm.h"

namespace hotwick::hotspot {

// RegisterNatives for a class in one of the JDK's modules, without the warning that the JVM would
// print. It takes a millisecond. False if it fails.
bool RegisterJdkNatives(const Jvm& jvm, JNIEnv* jni, jclass type,
                        std::span<const JNINativeMethod> methods);

}  // namespace hotwick::hotspot
