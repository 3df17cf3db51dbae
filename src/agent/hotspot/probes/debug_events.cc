#include "agent/hotspot/probes/debug_events.h"

#include <algorithm>

#include "agent/hotspot/probes/debug_accesses.h"
#include "agent/hotspot/probes/debug_calls.h"
#include "agent/hotspot/probes/debug_faults.h"
#include "agent/hotspot/probes/debug_placement.h"
#include "agent/hotspot/probes/thread_slot.h"
#include "agent/probe/calls.h"
#include "base/clock.h"

namespace hotwick::hotspot {
namespace {

namespace probes = agent::probes;
using wire::ProbeKind;

// Set while a thread is in a callback, where our own reads of a watched field raise events too.
constinit ThreadSlot g_inside;

// Calls handle(visit), unless the probe has ended, and charges the probe with the time.
template <typename Handle>
void Visit(JNIEnv* jni, jthread thread, Handle handle) {
  constexpr uint64_t kDeliveryNs = 200;
  // A longer one was preempted, or stopped for a collection.
  constexpr uint64_t kLongestNs = base::kNsPerMs;
  const DebugStateUse use;
  DebugState* state = use.get();
  if (state == nullptr || !probes::Live() || g_inside.Get() != 0 || !g_inside.Set(1)) return;
  const uint64_t start = base::MonotonicNs();
  handle(DebugVisit{*state, state->jvmti, jni, thread});
  probes::Charge(state->any_site(),
                 kDeliveryNs + std::min(base::MonotonicNs() - start, kLongestNs));
  g_inside.Set(0);
}

// The same with handle(visit, calls), for a thread that has an open call.
template <typename Handle>
void VisitCall(JNIEnv* jni, jthread thread, Handle handle) {
  Visit(jni, thread, [&](const DebugVisit& visit) {
    if (ThreadCalls* calls = ThreadCalls::Of(visit)) handle(visit, *calls);
  });
}

void JNICALL OnClassPrepare(jvmtiEnv*, JNIEnv* jni, jthread, jclass java_class) {
  const DebugStateUse use;
  if (use.get() == nullptr || !probes::Live()) return;
  const Java java = use.get()->On(jni);
  PlaceDebugProbes(*use.get(), LoadedClass(java, java_class));
}

void Log(const DebugVisit& visit, const DebugMethod& method, jlocation location) {
  if (!probes::Wanted(method.site)) return;
  StoppedFrame frame(visit, method, location);
  probes::ReportLine(method.site, frame);
}

void JNICALL OnBreakpoint(jvmtiEnv*, JNIEnv* jni, jthread thread, jmethodID id,
                          jlocation location) {
  Visit(jni, thread, [&](const DebugVisit& visit) {
    const DebugMethod* method = visit.state.Find(id);
    if (method == nullptr) return;
    if (probes::Plan().kind == ProbeKind::kLog) return Log(visit, *method, location);
    if (probes::Plan().kind == ProbeKind::kWatch) return EnterReflection(visit, *method);
    if (ReturnsEarly()) return ReturnEarly(visit, *method);
    if (location == 0) EnterCall(visit, *method);
    ThreadCalls* calls = method->ReturnsAt(location) ? FindTopCall(visit, id) : nullptr;
    if (calls != nullptr) ReturnFromCall(visit, *calls);
  });
}

void JNICALL OnMethodEntry(jvmtiEnv*, JNIEnv* jni, jthread thread, jmethodID id) {
  Visit(jni, thread, [&](const DebugVisit& visit) {
    const DebugMethod* method = visit.state.Find(id);
    if (method != nullptr && method->breakpoints.empty()) EnterCall(visit, *method);
  });
}

void JNICALL OnMethodExit(jvmtiEnv*, JNIEnv* jni, jthread thread, jmethodID id, jboolean threw,
                          jvalue result) {
  VisitCall(jni, thread, [&](const DebugVisit& visit, ThreadCalls& open) {
    if (threw == JNI_FALSE) open.SetException(jni, nullptr);
    if (open.innermost().method->id != id) return open.Listen(visit);
    ThreadCalls* calls = FindTopCall(visit, id);
    if (calls == nullptr) return;
    const CallEnd end = EndOfCall(visit, *calls, threw != JNI_FALSE, result);
    if (probes::Plan().kind == ProbeKind::kWatch) return LeaveReflection(visit, *calls, end);
    LeaveCall(visit, *calls, end);
  });
}

void JNICALL OnException(jvmtiEnv*, JNIEnv* jni, jthread thread, jmethodID, jlocation,
                         jobject exception, jmethodID, jlocation) {
  VisitCall(jni, thread, [&](const DebugVisit& visit, ThreadCalls& calls) {
    calls.SetException(jni, exception);
    calls.Listen(visit);
  });
}

void JNICALL OnSingleStep(jvmtiEnv*, JNIEnv* jni, jthread thread, jmethodID id,
                          jlocation location) {
  VisitCall(jni, thread, [&](const DebugVisit& visit, ThreadCalls& calls) {
    StepInCall(visit, calls, id, location);
  });
}

void JNICALL OnFramePop(jvmtiEnv*, JNIEnv* jni, jthread thread, jmethodID, jboolean) {
  VisitCall(jni, thread, ComeBackToCall);
}

void JNICALL OnFieldAccess(jvmtiEnv*, JNIEnv* jni, jthread thread, jmethodID, jlocation,
                           jclass named, jobject owner, jfieldID field) {
  Visit(jni, thread,
        [&](const DebugVisit& visit) { ReportFieldEvent(visit, named, owner, field, nullptr); });
}

void JNICALL OnFieldModification(jvmtiEnv*, JNIEnv* jni, jthread thread, jmethodID, jlocation,
                                 jclass named, jobject owner, jfieldID field, char, jvalue value) {
  Visit(jni, thread,
        [&](const DebugVisit& visit) { ReportFieldEvent(visit, named, owner, field, &value); });
}

}  // namespace

bool ListenToDebugEvents(jvmtiEnv* jvmti) {
  jvmtiEventCallbacks callbacks{};
  callbacks.ClassPrepare = OnClassPrepare;
  callbacks.Breakpoint = OnBreakpoint;
  callbacks.MethodEntry = OnMethodEntry;
  callbacks.MethodExit = OnMethodExit;
  callbacks.Exception = OnException;
  callbacks.SingleStep = OnSingleStep;
  callbacks.FramePop = OnFramePop;
  callbacks.FieldAccess = OnFieldAccess;
  callbacks.FieldModification = OnFieldModification;
  return g_inside.Prepare() &&
         jvmti->SetEventCallbacks(&callbacks, sizeof(callbacks)) == JVMTI_ERROR_NONE;
}

}  // namespace hotwick::hotspot
