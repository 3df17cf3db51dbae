#include "cli/views/report_json.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "cli/views/event_json.h"
#include "cli/views/findings_view.h"
#include "cli/views/json_parts.h"
#include "cli/views/labels_view.h"
#include "cli/views/memory_json.h"
#include "host/analysis/overview.h"
#include "host/export/postmortem_json.h"
#include "host/os/text.h"

namespace hotwick::cli {
namespace {

using analysis::Overview;
using os::JsonString;

constexpr size_t kPathLimit = 40;
constexpr std::array<std::string_view, 6> kKinds = {"managed", "native", "runtime",
                                                    "kernel",  "marker", "type"};

std::string SpellMethod(const Overview::InProcess<analysis::MethodWeight>& row) {
  return fmt::format(R"({{"name":{},"kind":"{}","pid":{},"self":{},"total":{}}})",
                     JsonString(row.method.name), kKinds.at(static_cast<size_t>(row.method.kind)),
                     row.pid, row.self, row.total);
}

std::string SpellPath(const Overview::InProcess<analysis::CallPath>& row) {
  return fmt::format(R"({{"pid":{},"samples":{},"stack":[{}]}})", row.pid, row.total,
                     Join(row.methods, [](const auto& method) { return JsonString(method.name); }));
}

std::string SpellCpu(const recording::Recording& recording, size_t row_limit) {
  const Overview overview = analysis::Survey(recording, std::min(row_limit, kPathLimit));
  const auto spell_process = [&](const Overview::Weighed& row) {
    return SpellProcess(recording.processes[row.index], row.total);
  };
  const auto spell_thread = [&](const Overview::Weighed& row) {
    const recording::Thread& thread = recording.threads[row.index];
    return fmt::format(R"({{"pid":{},"tid":{},"name":{},"samples":{}}})",
                       recording.processes[thread.process].pid, thread.tid, JsonString(thread.name),
                       row.total);
  };
  const recording::Settings& settings = recording.settings;
  return fmt::format(
      R"("event":"cpu",{},"interval_ns":{},"samples":{},"cpu_ns":{},"too_few_samples":{},)"
      R"("lost":{},"processes":[{}],"threads":[{}],"methods":[{}],"paths":[{}])",
      SpellOrigin(recording), settings.interval_ns, overview.total,
      overview.total * settings.interval_ns, overview.too_few_samples, SpellLosses(overview.losses),
      Join(overview.processes, spell_process), Join(overview.threads, spell_thread, row_limit),
      Join(overview.methods, SpellMethod, row_limit), Join(overview.paths, SpellPath));
}

// Of a set without the CPU.
analysis::Event MainEvent(analysis::EventSet events) {
  using enum analysis::Event;
  for (const analysis::Event event :
       {kLive, kAlloc, kWall, kLocks, kLockHolders, kExceptions, kProbe}) {
    if (events.has(event)) return event;
  }
  return events.runtime ? kRuntime : kCrash;
}

}  // namespace

std::string FormatReportJson(const recording::Recording& recording, const ReportStyle& style,
                             size_t row_limit) {
  const analysis::EventSet events = analysis::ChooseEvents(recording.settings, style.events);
  std::string members = events.cpu ? SpellCpu(recording, row_limit)
                                   : fmt::format(R"("event":"{}",{})", NameOf(MainEvent(events)),
                                                 SpellHeapOrigin(recording));
  if (events.heap()) {
    const analysis::Memory memory = analysis::SurveyMemory(recording, style.filter, kJsonTimes);
    if (events.alloc) members += R"(,"alloc":)" + SpellAllocations({recording, memory}, row_limit);
    if (events.live) members += R"(,"live":)" + SpellLiveObjects({recording, memory}, row_limit);
  }
  const EventView view{recording, analysis::RangeOf(recording, style.filter), Detail::kFull,
                       style.idle};
  members += SpellEvents(view, events, row_limit);
  members += SpellLabels(recording, events, row_limit);
  members += R"(,"findings":)" +
             SpellFindings(recording, analysis::FindFindings(recording, style.filter, events));
  if (events.crash) {
    const analysis::Postmortem postmortem = analysis::SurveyPostmortem(recording, style.filter);
    if (!postmortem.empty() || !style.events.empty()) {
      members = exports::SpellPostmortem(recording, postmortem, JsonString) + "," + members;
    }
  }
  return "{" + members + "}\n";
}

}  // namespace hotwick::cli
