#include "agent/hotspot/allocation_sampler.h"

#include <algorithm>
#include <utility>

#include "agent/core/allocation_gate.h"
#include "agent/hotspot/collection_count.h"
#include "agent/hotspot/known_frames.h"
#include "agent/hotspot/object_handles.h"
#include "agent/hotspot/orphaned_states.h"
#include "agent/hotspot/sample_weights.h"

namespace hotwick::hotspot {

#ifdef JNI_VERSION_10
namespace {

constexpr std::string_view kTaken =
    "another agent in it is sampling allocations, and the JVM allows only one; stop that one first";

// The environment is the sampler's own, so that other code's events and callbacks are not touched.
// It is kept, as a callback may still be running when a session has ended.
constinit jvmtiEnv* g_environment = nullptr;
constinit bool g_started = false;

void JNICALL OnSample(jvmtiEnv* jvmti, JNIEnv* jni, jthread /*thread*/, jobject object, jclass type,
                      jlong size) {
  agent::SampledObject sample{.size = static_cast<uint64_t>(size)};
  sample.weight = WeighSample(jni, object, sample.size);
  const agent::AllocationTicket ticket;
  if (!ticket || sample.weight == 0) return;
  JvmtiOwned<char> signature(jvmti);
  jvmti->GetClassSignature(type, signature.out(), nullptr);
  if (ticket.follows()) sample.handle = Follow(jni, object, View(signature), sample.size);
  const KnownFrames frames(jvmti);
  sample.collections_before = CollectionsBeforeNewObject();
  if (!ticket.Record(sample, View(signature))) Release(jni, sample.handle);
}

jvmtiCapabilities SamplingCapability() {
  jvmtiCapabilities capabilities{};
  capabilities.can_generate_sampled_object_alloc_events = 1;
  return capabilities;
}

bool MakeEnvironment(JavaVM* vm) {
  if (g_environment != nullptr) return true;
  void* environment = nullptr;
  if (vm->GetEnv(&environment, JVMTI_VERSION_1_1) != JNI_OK) return false;
  g_environment = static_cast<jvmtiEnv*>(environment);
  jvmtiEventCallbacks callbacks{};
  callbacks.SampledObjectAlloc = OnSample;
  callbacks.ThreadStart = [](jvmtiEnv*, JNIEnv*, jthread) { NoteNewThread(); };
  g_environment->SetEventCallbacks(&callbacks, sizeof(callbacks));
  return true;
}

void SetEvents(jvmtiEventMode mode) {
  for (const jvmtiEvent event : {JVMTI_EVENT_THREAD_START, JVMTI_EVENT_SAMPLED_OBJECT_ALLOC}) {
    g_environment->SetEventNotificationMode(mode, event, nullptr);
  }
}

}  // namespace

std::string_view WhyNoSampling(const Jvm& jvm) {
  if (jvm.java_version < 11) {
    return "sampling allocations needs JDK 11 or later; run the program on one, or record with "
           "-e cpu";
  }
  if (jvm.release().CrashesOnThreadEvents()) {
    return "sampling allocations can crash this JDK; run the program on 21.0.2 or later, or record "
           "with -e cpu";
  }
  jvmtiCapabilities offered{};
  jvm.jvmti->GetPotentialCapabilities(&offered);
  return offered.can_generate_sampled_object_alloc_events == 0 ? kTaken : std::string_view();
}

std::string_view StartSampling(const Jvm& jvm, uint64_t interval_bytes) {
  if (const std::string_view why = WhyNoSampling(jvm); !why.empty()) return why;
  const auto interval = static_cast<jint>(std::min<uint64_t>(interval_bytes, INT32_MAX));
  if (!BeginWeighing(jvm, interval) || !MakeEnvironment(jvm.vm)) return "it has no memory to spare";
  const jvmtiCapabilities capability = SamplingCapability();
  if (g_environment->AddCapabilities(&capability) != JVMTI_ERROR_NONE) return kTaken;
  g_started = true;
  RestartCollectionCount(jvm);
  LearnRegions(jvm);
  KnownFrames::Prepare();
  g_environment->SetHeapSamplingInterval(interval);
  SetEvents(JVMTI_ENABLE);
  DisownOrphanedStates(jvm);
  return {};
}

void StopSampling() {
  if (!std::exchange(g_started, false)) return;
  SetEvents(JVMTI_DISABLE);
  g_environment->SetHeapSamplingInterval(kJvmsOwnInterval);
  const jvmtiCapabilities capability = SamplingCapability();
  g_environment->RelinquishCapabilities(&capability);
}

#else

std::string_view WhyNoSampling(const Jvm& /*jvm*/) {
  return "this hotwick was built with the headers of JDK 8, which cannot sample allocations; build "
         "it with JDK 11 or later";
}
std::string_view StartSampling(const Jvm& jvm, uint64_t /*interval_bytes*/) {
  return WhyNoSampling(jvm);
}
void StopSampling() {}

#endif

}  // namespace hotwick::hotspot
