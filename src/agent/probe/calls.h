#pragma once

// What the probes call, on the program's threads, at any time: also long after their session has
// ended. But for Delay, none of it blocks, locks, calls the runtime or changes errno.

#include <cstdint>

#include "agent/probe/inspector.h"
#include "agent/probe/probes.h"

namespace hotwick::agent::probes {

// Keeps the session's prober from being destroyed. Hold one while using anything of the prober's.
class SiteUse {
 public:
  explicit SiteUse(SiteId site);
  SiteUse(const SiteUse&) = delete;
  SiteUse& operator=(const SiteUse&) = delete;
  ~SiteUse();

  // False when the site is of a session that has ended.
  explicit operator bool() const { return held_; }

 private:
  bool held_;
};

enum class Verdict : uint8_t {
  kPassed,  // It was no hit.
  kTaken,
  kAgain,  // See ProbedFrame::wants_another_try.
};

// Each function that takes a frame tests the condition, and leaves a hit with the values and the
// calling thread's stack. That is cut after its last managed frame, and frames of a class whose
// name has "HotwickProbe" in it are cut too.

// Adds to what the probe has cost, for a runtime whose way into a probe is slow.
void Charge(SiteId site, uint64_t ns);

// trace

// Each gives a start for FinishCall, which is never 0. The second spares most calls of a very busy
// site the clock, which is most of their cost.
uint64_t BeginCall();
uint64_t BeginCallAt(SiteId site);
// Counts the call, from any thread. Returns its duration in ticks if ReportCall is wanted, or else
// 0.
uint64_t FinishCall(SiteId site, uint64_t start, bool failed);
Verdict ReportCall(SiteId site, uint64_t duration, ProbedFrame& frame);
// For a runtime whose every call into the agent is dear. An untimed call is counted at once, and
// the answer is true; in place of FinishCall it then needs only CountError, if it fails.
bool CountIfUntimed(SiteId site, uint64_t start);
void CountError(SiteId site);

// log, watch and inject

// Counts a pass, and says whether the function below is wanted.
bool Wanted(SiteId site);
Verdict ReportLine(SiteId site, ProbedFrame& frame);
Verdict ReportAccess(SiteId site, bool write, ProbedFrame& frame);
// kTaken means that the plan's fault is to be made now.
Verdict DecideFault(SiteId site, ProbedFrame& frame);
// Sleeps for the plan's delay, or until the probe ends.
void Delay(SiteId site);

// step

// Counts the call. Returns a token if it is to be followed, and else 0. A call may go on on another
// thread. The next two ignore a token that is 0 or stale.
uint32_t BeginStep(SiteId site);
// As a line, this stops the call's clock, for a runtime that has work to do before EndStep.
inline constexpr uint32_t kEndOfCall = UINT32_MAX;
void StepLine(uint32_t token, uint32_t line);
Verdict EndStep(uint32_t token, ProbedFrame& frame);

}  // namespace hotwick::agent::probes
