#include "host/analysis/findings.h"

#include "host/analysis/findings/rules.h"
#include "host/recording/imported.h"

namespace hotwick::analysis {

std::vector<Finding> FindFindings(const recording::Recording& recording, const Filter& applied,
                                  EventSet events) {
  events.cpu = events.cpu && recording::WasSampled(recording);
  findings::Facts facts{recording, applied, events, RangeOf(recording, applied)};
  if (events.cpu) facts.cpu = findings::SurveyCpu(recording);
  // Throttling is recorded with any event.
  if (events.runtime || events.cpu || events.wall) facts.timelines = SurveyTimelines(recording);
  if (events.heap()) facts.memory = SurveyMemory(recording, applied);
  if (events.wall) facts.wall = SurveyWall(recording);
  if (events.crash) facts.postmortem = SurveyPostmortem(recording, applied);

  std::vector<Finding> found;
  for (const auto rule : findings::kRules) rule(facts, found);
  return found;
}

}  // namespace hotwick::analysis
