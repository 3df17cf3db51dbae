// What the JVM calls.

#include <jvmti.h>

#include <cstdlib>

#include "agent/core/agent.h"
#include "agent/core/first_agent.h"
#include "agent/hotspot/class_lifetimes.h"
#include "agent/hotspot/hotspot_runtime.h"
#include "agent/hotspot/main_exception.h"
#include "agent/hotspot/object_handles.h"
#include "agent/hotspot/oracle.h"
#include "agent/hotspot/stub_names.h"
#include "agent/signal/events.h"
#include "wire/messages.h"

namespace hotwick::hotspot {
namespace {

// The JVM calls an agent's entry points one at a time.
constinit HotSpotRuntime* g_runtime = nullptr;

jvmtiEventCallbacks Callbacks() {
  jvmtiEventCallbacks callbacks{};
  callbacks.VMInit = [](jvmtiEnv*, JNIEnv* jni, jthread) { g_runtime->OnLive(jni); };
  callbacks.VMDeath = [](jvmtiEnv*, JNIEnv*) {
    agent::Post({.kind = wire::EventKind::kVmDeath});
    ReportMainsException();
    g_runtime->OnDeath();
    agent::FinishSession();
    ForgetClassCounters();
  };
  callbacks.ThreadStart = [](jvmtiEnv*, JNIEnv* jni, jthread thread) {
    g_runtime->OnThreadStart(jni, thread);
  };
  // A SIGQUIT that starts the attach listener does not get here.
  callbacks.DataDumpRequest = [](jvmtiEnv*) { agent::RequestSave(); };
  SetOracleCallbacks(callbacks);
  callbacks.ClassPrepare = [](jvmtiEnv*, JNIEnv*, jthread, jclass java_class) {
    g_runtime->OnClassPrepare(java_class);
  };
  callbacks.DynamicCodeGenerated = [](jvmtiEnv*, const char* name, const void* code, jint size) {
    const auto start = reinterpret_cast<uintptr_t>(code);
    if (name != nullptr) AddStub(name, start, start + size);
  };
  callbacks.GarbageCollectionStart = [](jvmtiEnv*) { BeforeCollection(); };
  callbacks.GarbageCollectionFinish = [](jvmtiEnv*) {
    AfterCollection();
    ForgetFreedArrays();
  };
  callbacks.ResourceExhausted = [](jvmtiEnv*, JNIEnv*, jint flags, const void*, const char* what) {
    g_runtime->OnExhausted(flags, what);
  };
  return callbacks;
}

bool Start(JavaVM* vm, const char* options, agent::Arrival arrival) {
  if (g_runtime == nullptr) {
    void* environment = nullptr;
    if (vm->GetEnv(&environment, JVMTI_VERSION_1_1) != JNI_OK) return false;
    auto* jvmti = static_cast<jvmtiEnv*>(environment);
    g_runtime = new HotSpotRuntime(vm, jvmti);
    if (g_runtime == nullptr) return false;
    jvmtiCapabilities capabilities{};
    capabilities.can_generate_garbage_collection_events = 1;
    capabilities.can_generate_resource_exhaustion_heap_events = 1;
    capabilities.can_generate_resource_exhaustion_threads_events = 1;
    jvmti->AddCapabilities(&capabilities);
    // Without this, the JVM drops source maps as it loads classes. An attach is refused it.
    capabilities.can_get_source_debug_extension = 1;
    jvmti->AddCapabilities(&capabilities);
    const jvmtiEventCallbacks callbacks = Callbacks();
    jvmti->SetEventCallbacks(&callbacks, sizeof(callbacks));
  }
  return g_runtime->Start(options == nullptr ? "" : options, arrival);
}

// This JVM has read its own options by now, and no Java code has seen the environment yet.
void PassAgentToChildren() {
  const char* tool_options = std::getenv(wire::kChildJavaOptionsVariable);
  if (tool_options == nullptr) return;
  setenv("JAVA_TOOL_OPTIONS", tool_options, 1);
  unsetenv(wire::kChildJavaOptionsVariable);
}

}  // namespace
}  // namespace hotwick::hotspot

// Any other result would end the JVM.
extern "C" JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM* vm, char* options, void* reserved) {
  if (auto* first = hotwick::agent::InFirstAgent<decltype(Agent_OnLoad)>("Agent_OnLoad")) {
    return first(vm, options, reserved);
  }
  hotwick::hotspot::PassAgentToChildren();
  hotwick::hotspot::Start(vm, options, hotwick::agent::Arrival::kLaunch);
  return JNI_OK;
}

extern "C" JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM* vm, char* options, void* reserved) {
  if (auto* first = hotwick::agent::InFirstAgent<decltype(Agent_OnAttach)>("Agent_OnAttach")) {
    return first(vm, options, reserved);
  }
  return hotwick::hotspot::Start(vm, options, hotwick::agent::Arrival::kAttach) ? JNI_OK : JNI_ERR;
}
