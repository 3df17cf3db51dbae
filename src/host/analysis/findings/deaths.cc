// Processes that died, or ran out of memory.

#include <fmt/core.h>

#include "host/analysis/findings/wording.h"
#include "host/analysis/places.h"

namespace hotwick::analysis::findings {
namespace {

std::string Times(uint64_t count, std::string_view message) {
  return fmt::format("It said so {}{}{}.", Many(count, "time", "times"),
                     message.empty() ? "" : ": ", ShortText(message));
}

// From the runtime's timeline, which is all that imported and older files have.
void FindExhaustedResource(const Facts& facts, const Timeline& timeline, Findings& found) {
  const std::vector<std::string>& texts = facts.recording.texts;
  std::vector<const recording::TimedEvent*> events = timeline.exhausted;
  std::erase_if(events, [&](const auto* event) { return texts[event->texts[0]] == "thread pool"; });
  if (events.empty()) return;
  found.push_back(
      {"exhausted", true, timeline.process,
       fmt::format("The runtime ran out of {} at {}.", ShortText(texts[events[0]->texts[0]]),
                   Offset(facts, events[0]->time_ns)),
       Times(events.size(), texts[events[0]->texts[1]]), LinkTo(Event::kRuntime)});
}

}  // namespace

void FindCrash(const Facts& facts, Findings& found) {
  for (const Crash& crash : facts.postmortem.crashes) {
    const uint32_t stack = crash.event->stack;
    const recording::Frame* place =
        stack == recording::kNoStack ? nullptr : FindCaller(facts.recording, stack).frame;
    found.push_back(
        {"crash", true, crash.process, crash.claim,
         place != nullptr ? fmt::format("It was in {}.", MethodAndLine(*place)) : crash.evidence,
         LinkTo(Event::kCrash)});
  }
}

void FindOutOfMemory(const Facts& facts, Findings& found) {
  const std::vector<Exhaustion>& exhaustions = facts.postmortem.exhaustions;
  for (const Exhaustion& exhaustion : exhaustions) {
    std::string evidence = Times(exhaustion.count, exhaustion.message);
    if (!exhaustion.sites.empty()) {
      const Exhaustion::Site& site = exhaustion.sites[0];
      evidence += fmt::format(" The largest live site is {} of {}{}{}.",
                              FormatSize(site.live_bytes), ShortType(site.type),
                              site.place.empty() ? "" : ", from ", ShortText(site.place));
    }
    found.push_back(
        {"exhausted", true, exhaustion.process, exhaustion.claim, evidence, LinkTo(Event::kCrash)});
  }
  for (const Timeline& timeline : facts.timelines) {
    if (facts.events.runtime && RowOf(exhaustions, timeline.process) == nullptr) {
      FindExhaustedResource(facts, timeline, found);
    }
  }
}

}  // namespace hotwick::analysis::findings
