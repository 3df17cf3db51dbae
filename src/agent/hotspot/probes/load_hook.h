#pragma once

#include <jvmti.h>

namespace hotwick::hotspot {

// Weaves the published session's probes into a class that is being loaded, or that another agent
// replaces.
void JNICALL OnClassFileLoad(jvmtiEnv* jvmti, JNIEnv* jni, jclass running, jobject loader,
                             const char* name, jobject domain, jint size, const unsigned char* file,
                             jint* new_size, unsigned char** new_file);

}  // namespace hotwick::hotspot
