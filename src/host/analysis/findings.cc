#include "host/analysis/findings.h"

#include <algorithm>

#include "host/analysis/findings/rules.h"

namespace hotwick::analysis {

std::vector<Finding> FindFindings(const recording::Recording& recording, const Filter& applied,
                                  EventSet events) {
  using namespace findings;
  Facts facts{recording, applied, events, RangeOf(recording, applied)};
  if (events.cpu) facts.cpu = SurveyCpu(recording);
  // Throttling is recorded with any event.
  if (events.runtime || events.cpu || events.wall) facts.timelines = SurveyTimelines(recording);
  if (events.heap()) facts.memory = SurveyMemory(recording, applied);
  if (events.wall) facts.wall = SurveyWall(recording);

  std::vector<Finding> found;
  // What stops a program, what slows all of it, and then where its time goes.
  for (const auto rule :
       {FindDeadlock, FindOutOfMemory, FindLeak, FindThrottling, FindGc, FindContention,
        FindStarvation, FindExceptionStorm, FindWarmUp, FindHotCode, FindCoreShortage, FindHotWait,
        FindIdleCpu, FindAllocator, FindTooFewSamples}) {
    rule(facts, found);
  }
  return found;
}

}  // namespace hotwick::analysis
