#include "host/export/html_probes.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "host/analysis/probes.h"
#include "host/analysis/tally.h"
#include "host/export/html_json.h"

namespace hotwick::exports {
namespace {

using html::List;
using html::Text;
using recording::Recording;

constexpr size_t kMostHits = 20'000;
constexpr size_t kMostValueBytes = 8 << 20;

std::string SummaryJson(const analysis::ProbeSummary& summary) {
  const auto time = [](std::optional<uint64_t> ns) { return ns ? std::to_string(*ns) : "null"; };
  return fmt::format(R"({{"method":{},"probe":{},"calls":{},"errors":{},"hits":{},"unshown":{},)"
                     R"("p50Ns":{},"p99Ns":{},"maxNs":{},"totalNs":{}}})",
                     Text(summary.method), Text(summary.probe), summary.calls, summary.errors,
                     summary.hits, summary.unshown, time(summary.p50_ns), time(summary.p99_ns),
                     time(summary.max_ns), time(summary.total_ns));
}

// Of the indexes in `hits`, those of the slowest or else the first stay, in time order.
void KeepSlowest(const Recording& recording, std::vector<size_t>& hits) {
  analysis::SortDown(hits, [&](size_t index) { return recording.events[index].duration_ns; });
  size_t kept = 0;
  for (size_t bytes = 0; kept < std::min(hits.size(), kMostHits) && bytes < kMostValueBytes;) {
    bytes += recording.texts[recording.events[hits[kept++]].texts[1]].size();
  }
  hits.resize(kept);
  std::ranges::sort(hits);
}

}  // namespace

std::string MakeHtmlProbes(const Recording& recording, std::vector<uint32_t>& tags) {
  std::vector<size_t> hits;
  for (size_t index = 0; index < tags.size(); ++index) {
    if (recording.events[index].kind == recording::EventKind::kHit) hits.push_back(index);
  }
  const size_t count = hits.size();
  KeepSlowest(recording, hits);
  const uint64_t start_ns = recording.settings.start_ns;
  uint32_t tag = 0;
  const auto hit_json = [&](size_t index) {
    const recording::TimedEvent& hit = recording.events[index];
    tags[index] = ++tag;
    return fmt::format(
        R"({{"tag":{},"timeNs":{},"durationNs":{},"thread":{},"labels":{},"method":{},"details":{}}})",
        tag, std::max(hit.time_ns, start_ns) - start_ns, hit.duration_ns, hit.thread, hit.labels,
        Text(recording.texts[hit.texts[0]]), Text(recording.texts[hit.texts[1]]));
  };
  return fmt::format(R"({{"summaries":{},"hitCount":{},"hits":{}}})",
                     List(analysis::ListProbeSummaries(recording), SummaryJson), count,
                     List(hits, hit_json));
}

}  // namespace hotwick::exports
