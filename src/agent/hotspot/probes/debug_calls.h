#pragma once

// Follows a call from its entry to its end, for trace, step and inject --retry. A breakpoint tells
// of a return, and a MethodExit event of its result or of an exception that ends the call.

#include "agent/hotspot/probes/debug_frames.h"

namespace hotwick::hotspot {

// The count of the thread's frames.
jint DepthOf(const DebugVisit& visit);
// Opens a call of the method of the top frame, and saves `this` and the arguments if it is to. Null
// if there is no room, which the user is told of.
ThreadCalls* OpenTopCall(const DebugVisit& visit, const DebugMethod& method, jint depth,
                         bool with_values);
// The thread's calls, if the innermost is that of the top frame, which is of `method`.
ThreadCalls* FindTopCall(const DebugVisit& visit, jmethodID method);

// These two are at the method's first instruction, and at one that returns.
void EnterCall(const DebugVisit& visit, const DebugMethod& method);
void ReturnFromCall(const DebugVisit& visit, ThreadCalls& calls);

void StepInCall(const DebugVisit& visit, ThreadCalls& calls, jmethodID method, jlocation location);
// What a stepped call has called is about to return.
void ComeBackToCall(const DebugVisit& visit, ThreadCalls& calls);

// Of the innermost call, from what a MethodExit event tells.
CallEnd EndOfCall(const DebugVisit& visit, ThreadCalls& calls, bool threw, jvalue result);
void LeaveCall(const DebugVisit& visit, ThreadCalls& calls, const CallEnd& end);

}  // namespace hotwick::hotspot
