#include "agent/hotspot/probes/debug_calls.h"

#include "agent/hotspot/probes/debug_faults.h"
#include "agent/probe/calls.h"

namespace hotwick::hotspot {
namespace {

namespace probes = agent::probes;
using wire::ProbeKind;

jlocation LocationOf(const DebugVisit& visit) {
  jmethodID method = nullptr;
  jlocation location = -1;
  visit.jvmti->GetFrameLocation(visit.thread, 0, &method, &location);
  return location;
}

bool SaveValues(const DebugVisit& visit, ThreadCalls& calls, const DebugMethod& method) {
  const auto save = [&](const DebugVariable& parameter) {
    return calls.Save(visit.jni, method.is_native ? TypedValue() : ReadVariable(visit, parameter));
  };
  return calls.Save(visit.jni, method.is_static ? TypedValue() : ReadThis(visit)) &&
         std::ranges::all_of(method.parameters, save);
}

void Step(OpenCall& call, jlocation location) {
  call.last_step = location;
  if (const jint line = call.method->LineAt(location)) probes::StepLine(call.token, line);
}

// The JVM drops a step at the very place of the last one, as when a recursion unwinds.
void EndStepping(const DebugVisit& visit, OpenCall& call, const CallEnd& end, EndedFrame& frame) {
  if (call.token == 0) return;
  const jlocation location = LocationOf(visit);
  if (!end.threw && location != call.last_step) Step(call, location);
  probes::EndStep(call.token, frame);
}

// Returns the duration if a hit is wanted.
uint64_t Count(OpenCall& call, bool threw) {
  if (!call.duration) call.duration = probes::FinishCall(call.method->site, call.start, threw);
  return *call.duration;
}

// While the JVM looks for one exception's handler, it tells of no other. So a call in a class
// loader can end unheard. Returns the calls that are left, if any.
ThreadCalls* EndCallsDeeperThan(const DebugVisit& visit, jint depth) {
  for (;;) {
    ThreadCalls* calls = ThreadCalls::Of(visit);
    if (calls == nullptr || calls->innermost().depth <= depth) return calls;
    const ProbeKind kind = probes::Plan().kind;
    if (kind == ProbeKind::kTrace || kind == ProbeKind::kStep) {
      LeaveCall(visit, *calls, {.threw = true});
    } else {
      calls->Close(visit);
    }
  }
}

}  // namespace

jint DepthOf(const DebugVisit& visit) {
  jint depth = 0;
  visit.jvmti->GetFrameCount(visit.thread, &depth);
  return depth;
}

ThreadCalls* OpenTopCall(const DebugVisit& visit, const DebugMethod& method, jint depth,
                         bool with_values) {
  EndCallsDeeperThan(visit, depth - 1);
  ThreadCalls* calls = ThreadCalls::Open(visit, method, depth);
  if (calls != nullptr && (!with_values || SaveValues(visit, *calls, method))) return calls;
  if (calls != nullptr) calls->Close(visit);
  probes::Note("Some calls are not seen, as too many were under way at once.");
  return nullptr;
}

ThreadCalls* FindTopCall(const DebugVisit& visit, jmethodID method) {
  const jint depth = DepthOf(visit);
  ThreadCalls* calls = EndCallsDeeperThan(visit, depth);
  const bool found = calls != nullptr && calls->innermost().depth == depth &&
                     calls->innermost().method->id == method;
  return found ? calls : nullptr;
}

void EnterCall(const DebugVisit& visit, const DebugMethod& method) {
  const bool by_breakpoints = !method.breakpoints.empty();
  const bool may_come_back = by_breakpoints && (method.jumps_to_start || Retries());
  if (may_come_back && FindTopCall(visit, method.id) != nullptr) return;

  const wire::ProbePlan& plan = probes::Plan();
  const bool with_values = plan.kind != ProbeKind::kTrace || plan.with_hits != 0;
  ThreadCalls* calls = OpenTopCall(visit, method, DepthOf(visit), with_values);
  if (calls == nullptr) return;
  OpenCall& call = calls->innermost();
  call.hears_exceptions = true;
  call.hears_exit = !by_breakpoints;
  calls->Listen(visit);
  call.start = probes::BeginCall();
  if (plan.kind != ProbeKind::kStep) return;
  call.token = probes::BeginStep(method.site);
  Step(call, 0);
  ComeBackToCall(visit, *calls);
}

void ReturnFromCall(const DebugVisit& visit, ThreadCalls& calls) {
  OpenCall& call = calls.innermost();
  calls.SetException(visit.jni, nullptr);
  if (call.token != 0) return;  // It hears its exit anyway.
  const bool shows_result =
      probes::Plan().kind == ProbeKind::kTrace
          ? Count(call, false) != 0
          : Retries() && !call.is_second_run && probes::UsesVariable("result");
  if (!shows_result || call.method->result == 'V') return LeaveCall(visit, calls, {});
  call.hears_exit = true;
  calls.Listen(visit);
}

void StepInCall(const DebugVisit& visit, ThreadCalls& calls, jmethodID method, jlocation location) {
  OpenCall& call = calls.innermost();
  if (call.is_second_run) {
    call.hears_steps = false;
  } else if (method == call.method->id && (location != 0 || call.depth == DepthOf(visit))) {
    Step(call, location);
  } else if (visit.jvmti->NotifyFramePop(visit.thread, 0) == JVMTI_ERROR_NONE) {
    // An event for each instruction of the callee would swamp the line's time.
    call.hears_steps = call.hears_exit = false;
  }
  calls.Listen(visit);
}

void ComeBackToCall(const DebugVisit& visit, ThreadCalls& calls) {
  OpenCall& call = calls.innermost();
  call.hears_exit = call.hears_steps = call.token != 0;
  calls.Listen(visit);
}

// While the JVM looks for a handler, it says that the methods which it calls meanwhile have thrown.
CallEnd EndOfCall(const DebugVisit& visit, ThreadCalls& calls, bool threw, jvalue result) {
  const DebugMethod& method = *calls.innermost().method;
  if (!threw) return {false, {method.result, result}};
  if (method.ReturnsAt(LocationOf(visit))) return {};
  return {true, {calls.exception() == nullptr ? 'V' : 'L', {.l = calls.exception()}}};
}

void LeaveCall(const DebugVisit& visit, ThreadCalls& calls, const CallEnd& end) {
  OpenCall& call = calls.innermost();

  EndedFrame frame(visit, *call.method, calls.saved(), end);
  if (Retries()) {
    if (RunAgain(visit, calls, end, frame)) return;
  } else if (probes::Plan().kind == ProbeKind::kStep) {
    EndStepping(visit, call, end, frame);
  } else if (const uint64_t duration = Count(call, end.threw)) {
    probes::ReportCall(call.method->site, duration, frame);
  }
  calls.Close(visit);
}

}  // namespace hotwick::hotspot
