#include "agent/hotspot/probes/debug_faults.h"

#include "agent/probe/calls.h"

namespace hotwick::hotspot {
namespace {

namespace probes = agent::probes;

jvmtiError ForceReturn(const DebugVisit& visit, const DebugMethod& method) {
  jvmtiEnv* jvmti = visit.jvmti;
  switch (method.result) {
    case 'V':
      return jvmti->ForceEarlyReturnVoid(visit.thread);
    case 'L':
    case '[':
      return jvmti->ForceEarlyReturnObject(visit.thread,
                                           visit.state.values.Object(method.injected));
    case 'J':
      return jvmti->ForceEarlyReturnLong(visit.thread, InjectedValues::Integer('J'));
    case 'F':
      return jvmti->ForceEarlyReturnFloat(visit.thread, static_cast<float>(InjectedValues::Real()));
    case 'D':
      return jvmti->ForceEarlyReturnDouble(visit.thread, InjectedValues::Real());
    default:
      return jvmti->ForceEarlyReturnInt(visit.thread,
                                        static_cast<jint>(InjectedValues::Integer(method.result)));
  }
}

void NoteFailure(const DebugVisit& visit, jvmtiError error) {
  JvmtiOwned<char> name(visit.jvmti);
  visit.jvmti->GetErrorName(error, name.out());
  base::Text<192> note;
  note.Append("Some calls count as faults, but ran as usual: the JVM said ").Append(View(name));
  probes::Note(note.Append('.').view());
}

// A frame is popped by running its caller's instruction again.
bool HasJavaCaller(const DebugVisit& visit) {
  jmethodID caller = nullptr;
  jlocation location = -1;
  visit.jvmti->GetFrameLocation(visit.thread, 1, &caller, &location);
  return location >= 0;
}

// Once such a thread has parked, its caller's frame may still be on the heap, and PopFrame then
// crashes the JVM.
bool IsVirtual(const DebugVisit& visit) {
  const ClassShape* shape =
      visit.state.shapes.Of(visit.jni, visit.jni->GetObjectClass(visit.thread));
  return shape == nullptr || shape->name == "java.lang.VirtualThread";
}

// The second run gets what the parameters hold when the first ends.
bool RestoreArguments(const DebugVisit& visit, ThreadCalls& calls) {
  for (size_t index = 1; const DebugVariable& parameter : calls.innermost().method->parameters) {
    const TypedValue& saved = calls.saved()[index++];
    if (!parameter.is_assigned) continue;
    if (saved.type == 'V' || !WriteVariable(visit, parameter, saved.value)) return false;
  }
  return true;
}

}  // namespace

void ReturnEarly(const DebugVisit& visit, const DebugMethod& method) {
  StoppedFrame frame(visit, method, 0);
  if (!probes::Wanted(method.site) ||
      probes::DecideFault(method.site, frame) != probes::Verdict::kTaken) {
    return;
  }
  if (const jvmtiError error = ForceReturn(visit, method)) NoteFailure(visit, error);
}

bool RunAgain(const DebugVisit& visit, ThreadCalls& calls, const CallEnd& end, EndedFrame& frame) {
  OpenCall& call = calls.innermost();
  const probes::SiteId site = call.method->site;
  if (call.is_second_run || !probes::Wanted(site)) return false;
  if (IsVirtual(visit)) {
    probes::Note("Calls on virtual threads are not run again, as that can crash the JVM.");
    return false;
  }
  if (!HasJavaCaller(visit)) {
    probes::Note("Calls that come from native code are not run again.");
    return false;
  }
  if (!RestoreArguments(visit, calls)) {
    probes::Note("Some calls are not run again, as the JVM would not put their arguments back.");
    return false;
  }
  if (probes::DecideFault(site, frame) != probes::Verdict::kTaken) return false;
  if (const jvmtiError error = visit.jvmti->PopFrame(visit.thread)) {
    NoteFailure(visit, error);
    return false;
  }
  call.is_second_run = true;
  call.hears_exit = false;
  calls.SetException(visit.jni, nullptr);
  // JVMTI takes the dropped exception for one in flight until the thread's next single step.
  call.hears_steps = end.threw;
  calls.Listen(visit);
  return true;
}

}  // namespace hotwick::hotspot
