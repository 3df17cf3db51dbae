#include "agent/hotspot/jdk_natives.h"

#include "agent/hotspot/orphaned_states.h"
#include "base/mutex.h"

namespace hotwick::hotspot {
namespace {

struct Request {
  jclass type;
  std::span<const JNINativeMethod> methods;
  bool done = false;
};

constinit base::Mutex g_mutex;
constinit jvmtiEnv* g_environment = nullptr;  // Kept, since a new one costs every thread memory.

void JNICALL OnWait(jvmtiEnv* jvmti, JNIEnv* jni, jthread /*thread*/, jobject /*object*/,
                    jlong /*timeout*/) {
  void* stored = nullptr;
  jvmti->GetEnvironmentLocalStorage(&stored);
  auto& request = *static_cast<Request*>(stored);
  request.done = jni->RegisterNatives(request.type, request.methods.data(),
                                      static_cast<jint>(request.methods.size())) == JNI_OK;
  jni->ExceptionClear();
}

void WaitBriefly(JNIEnv* jni) {
  jobject own = jni->NewStringUTF("");
  jmethodID wait =
      own == nullptr ? nullptr : jni->GetMethodID(jni->GetObjectClass(own), "wait", "(JI)V");
  if (wait != nullptr && jni->MonitorEnter(own) == JNI_OK) {
    jni->CallVoidMethod(own, wait, jlong{1}, jint{0});
    jni->ExceptionClear();
    jni->MonitorExit(own);
  }
  jni->ExceptionClear();
}

}  // namespace

// The JVM warns unless the JDK's own code seems to be the caller. So this thread calls Object.wait,
// and binds in the event that this raises.
bool RegisterJdkNatives(const Jvm& jvm, JNIEnv* jni, jclass type,
                        std::span<const JNINativeMethod> methods) {
  const base::Mutex::Lock lock(g_mutex);
  const LocalFrame frame(jni, 4);
  if (void* environment = nullptr;
      g_environment == nullptr && jvm.vm->GetEnv(&environment, JVMTI_VERSION_1_1) == JNI_OK) {
    g_environment = static_cast<jvmtiEnv*>(environment);
  }
  jvmtiEnv* jvmti = g_environment;
  jthread self = nullptr;
  if (jvmti == nullptr || jvmti->GetCurrentThread(&self) != JVMTI_ERROR_NONE) return false;
  Request request{type, methods};
  jvmtiCapabilities capabilities{};
  capabilities.can_generate_monitor_events = 1;
  jvmtiEventCallbacks callbacks{};
  callbacks.MonitorWait = OnWait;
  jvmti->AddCapabilities(&capabilities);
  jvmti->SetEnvironmentLocalStorage(&request);
  jvmti->SetEventCallbacks(&callbacks, sizeof(callbacks));
  jvmti->SetEventNotificationMode(JVMTI_ENABLE, JVMTI_EVENT_MONITOR_WAIT, self);
  DisownOrphanedStates(jvm);
  WaitBriefly(jni);
  jvmti->SetEventNotificationMode(JVMTI_DISABLE, JVMTI_EVENT_MONITOR_WAIT, self);
  jvmti->RelinquishCapabilities(&capabilities);
  return request.done;
}

}  // namespace hotwick::hotspot
