// Exceptions that are thrown too often to be exceptional.

#include <fmt/core.h>

#include "host/analysis/findings/slices.h"
#include "host/analysis/findings/wording.h"
#include "host/analysis/rate.h"
#include "host/analysis/throws.h"

namespace hotwick::analysis::findings {

void FindExceptionStorm(const Facts& facts, Findings& found) {
  constexpr uint64_t kLeastCount = 1000;
  constexpr uint64_t kLeastPerSecond = 500;
  if (!facts.events.exceptions || !facts.has_times()) return;
  const recording::Recording& recording = facts.recording;
  const Throws throws = SurveyThrows(recording);
  if (throws.types.empty() || throws.types[0].count < kLeastCount) return;
  const auto site = std::ranges::find(throws.sites, throws.types[0].name, &ThrowSite::type);
  if (site == throws.sites.end()) return;

  const Slices seconds(facts.range, kSecondNs);
  std::vector<uint64_t> counts(seconds.size());
  uint64_t count = 0;
  for (const recording::TimedEvent& event : recording.events) {
    if (event.kind != recording::EventKind::kException ||
        recording.texts[event.texts[0]] != site->type ||
        recording.threads[event.thread].process != site->process) {
      continue;
    }
    counts[seconds.At(event.time_ns)] += event.weight;
    count += event.weight;
  }
  const uint64_t most = std::ranges::max(counts);
  const uint64_t peak = PerSecond(most, std::min(seconds.step_ns(), facts.range.length_ns()));
  if (count < kLeastCount || peak < kLeastPerSecond) return;

  const auto is_stormy = [&](uint64_t thrown) { return Reaches(thrown, most, 10); };
  const size_t first = std::ranges::find_if(counts, is_stormy) - counts.begin();
  const size_t last = counts.rend() - std::find_if(counts.rbegin(), counts.rend(), is_stormy) - 1;
  Finding finding{
      "exception-storm",
      true,
      site->process,
      fmt::format("An exception storm: {} was thrown {} times, up to {} a second.",
                  ShortType(site->type), FormatNumber(count), FormatNumber(peak)),
      fmt::format("{} of them at {}", Share(site->count, count), MethodAndLine(*site->place)),
      LinkTo(Event::kExceptions, site->place)};
  if (!site->messages.empty()) {
    finding.evidence += fmt::format(", as \"{}\"", ShortText(site->messages[0].name));
  }
  finding.evidence += '.';
  finding.link.range = PartOf(facts, seconds.Span(first, last));
  found.push_back(std::move(finding));
}

}  // namespace hotwick::analysis::findings
