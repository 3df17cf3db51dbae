#include "agent/hotspot/oracle.h"

#include <span>

#include "agent/hotspot/jvm.h"
#include "agent/hotspot/signal/capture.h"
#include "agent/signal/handler.h"
#include "base/array.h"
#include "unwind/registers.h"

namespace hotwick::hotspot {
namespace {

void SampleWithTruth(jvmtiEnv* jvmti) {
  constexpr jint kDepth = wire::kDefaultDepth;
  if (g_capture.call_trace.load() != CopyGivenTrace) return;
  JvmtiOwned<jvmtiFrameInfo> frames(jvmti);
  jint count = 0;
  if (jvmti->Allocate(kDepth * sizeof(jvmtiFrameInfo),
                      reinterpret_cast<unsigned char**>(frames.out())) != JVMTI_ERROR_NONE ||
      jvmti->GetStackTrace(nullptr, 0, kDepth, frames.get(), &count) != JVMTI_ERROR_NONE ||
      count == 0 || count == kDepth) {
    return;
  }
  base::Array<CallFrame> truth(kDepth);
  for (const jvmtiFrameInfo& frame : std::span(frames.get(), count)) {
    if (!truth.Push({static_cast<int32_t>(frame.location), frame.method})) return;
  }
  ContextWithTrace moment{.frames = truth.view()};
  unwind::CaptureFrame(moment.context.uc_mcontext);
  moment.context.uc_link = &moment.context;
  siginfo_t tick{};
  tick.si_code = SI_TIMER;
  tick.si_value.sival_int = agent::kTimerMark;
  agent::HandleSampleSignal(0, &tick, &moment.context);
}

}  // namespace

void SetOracleCallbacks(jvmtiEventCallbacks& callbacks) {
  callbacks.ClassLoad = [](jvmtiEnv* jvmti, JNIEnv*, jthread, jclass) { SampleWithTruth(jvmti); };
#ifdef JNI_VERSION_10
  callbacks.SampledObjectAlloc = [](jvmtiEnv* jvmti, JNIEnv*, jthread, jobject, jclass, jlong) {
    SampleWithTruth(jvmti);
  };
#endif
}

// Class loading is turned on anyway, for AsyncGetCallTrace.
void SetOracleEvents([[maybe_unused]] jvmtiEnv* jvmti, [[maybe_unused]] jvmtiEventMode mode) {
#ifdef JNI_VERSION_10
  constexpr jint kIntervalBytes = 64 << 10;
  jvmtiCapabilities capabilities{};
  capabilities.can_generate_sampled_object_alloc_events = 1;
  jvmtiCapabilities offered{};
  jvmti->GetPotentialCapabilities(&offered);
  if (offered.can_generate_sampled_object_alloc_events == 0) return;
  jvmti->AddCapabilities(&capabilities);
  jvmti->SetHeapSamplingInterval(kIntervalBytes);
  jvmti->SetEventNotificationMode(mode, JVMTI_EVENT_SAMPLED_OBJECT_ALLOC, nullptr);
  // Only one environment can have it.
  if (mode == JVMTI_DISABLE) jvmti->RelinquishCapabilities(&capabilities);
#endif
}

}  // namespace hotwick::hotspot
