#include "host/export/html_payload.h"

#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <optional>
#include <set>
#include <vector>

#include "host/analysis/findings.h"
#include "host/analysis/live.h"
#include "host/export/html_events.h"
#include "host/export/html_json.h"
#include "host/export/html_memory.h"
#include "host/export/html_probes.h"
#include "host/export/html_runtime.h"
#include "host/export/html_tables.h"
#include "host/export/html_timeline.h"
#include "host/export/html_waits.h"
#include "host/export/postmortem_json.h"
#include "host/recording/untimed.h"

namespace hotwick::exports {
namespace {

using analysis::Event;
using html::Counts;
using html::List;
using html::Text;
using recording::Recording;

std::string ProcessJson(const recording::Process& process) {
  return fmt::format(R"({{"label":{},"runtime":{},"runtimeVersion":{},"command":{},"attached":{},)"
                     R"("trigger":{},"notes":{},"cpuNs":{},"dropped":{}}})",
                     Text(LabelProcess(process)), Text(process.runtime),
                     Text(process.runtime_version), List(process.command, Text), process.attached,
                     Text(process.trigger), List(process.notes, Text), process.cpu_ns,
                     Counts(process.dropped));
}

// As the words of a command line.
std::vector<std::string> SpellFilter(const analysis::Filter& filter) {
  std::vector<std::string> words;
  const auto add_time = [&](const char* option, std::optional<uint64_t> ns) {
    if (ns) words.insert(words.end(), {option, fmt::format("{}s", static_cast<double>(*ns) / 1e9)});
  };
  const auto add_globs = [&](const char* option, const std::vector<std::string>& globs) {
    for (const std::string& glob : globs) words.insert(words.end(), {option, glob});
  };
  add_time("--from", filter.from_ns);
  add_time("--to", filter.to_ns);
  add_globs("--thread", filter.threads);
  add_globs("--label", filter.labels);
  add_globs("--include", filter.include);
  add_globs("--exclude", filter.exclude);
  return words;
}

uint64_t DurationNs(const Recording& recording) {
  return std::max(recording.end_ns, recording.settings.start_ns) - recording.settings.start_ns;
}

double PerSecond(uint64_t bytes, const Recording& recording, const analysis::Filter& applied) {
  const uint64_t from_ns = applied.from_ns.value_or(0);
  const uint64_t to_ns = std::min(DurationNs(recording), applied.to_ns.value_or(UINT64_MAX));
  if (to_ns <= from_ns) return 0;
  return 1e9 * static_cast<double>(bytes) / static_cast<double>(to_ns - from_ns);
}

std::string HeapSamplingJson(const Recording& recording, const analysis::Filter& applied) {
  uint64_t allocated = 0;
  uint64_t dropped = 0;
  uint64_t thinned = 0;
  for (const recording::Allocation& allocation : recording.allocations) {
    allocated += allocation.weight;
    if (IsDropped(recording, allocation.stack)) dropped += allocation.weight;
    if (allocation.fate == recording::Fate::kThinned) ++thinned;
  }
  uint64_t least = 0;
  for (const recording::Sweep& sweep : recording.sweeps)
    least = std::max(least, sweep.least_weight);
  return fmt::format(R"({{"intervalBytes":{},"allocatedBytes":{},"droppedBytes":{},"thinned":{},)"
                     R"("leastBytes":{},"bytesPerSecond":{:.0f},"hasCollection":{}}})",
                     recording.settings.alloc_interval_bytes, allocated, dropped, thinned, least,
                     PerSecond(allocated, recording, applied), analysis::HasCollection(recording));
}

std::string RecordingJson(const Recording& recording, const analysis::Filter& applied) {
  const recording::Settings& settings = recording.settings;
  return fmt::format(
      R"({{"toolVersion":{},"host":{},"startMs":{},"durationNs":{},"intervalNs":{},"maxDepth":{},)"
      R"("filter":{},"problem":{},"processes":{},"heap":{}}})",
      Text(settings.tool_version), Text(settings.host), settings.start_ns / 1'000'000,
      DurationNs(recording), settings.interval_ns, settings.max_depth,
      List(SpellFilter(applied), Text), Text(recording.problem),
      List(recording.processes, ProcessJson), HeapSamplingJson(recording, applied));
}

std::string ThreadJson(const recording::Thread& thread) {
  return fmt::format(R"({{"process":{},"tid":{},"name":{}}})", thread.process, thread.tid,
                     Text(thread.name));
}

// A set that nothing has is left empty, so a filtered page holds no label that was filtered away.
std::string LabelsJson(const Recording& recording) {
  std::vector<bool> used(recording.label_sets.size());
  for (const auto& sample : recording.samples) used[sample.labels] = true;
  for (const auto& allocation : recording.allocations) used[allocation.labels] = true;
  for (const auto& event : recording.events) used[event.labels] = true;
  size_t index = 0;
  return List(recording.label_sets, [&](const recording::LabelSet& labels) -> std::string {
    if (!used[index++]) return "[]";
    return List(labels, [](const auto& label) {
      return fmt::format("[{},{}]", Text(label.first), Text(label.second));
    });
  });
}

std::string FindingsJson(const Recording& recording, const analysis::Filter& applied,
                         const analysis::EventSet& shown) {
  const auto since_start = [&](uint64_t ns) {
    return ns - std::min(ns, recording.settings.start_ns);
  };
  return List(
      analysis::FindFindings(recording, applied, shown), [&](const analysis::Finding& finding) {
        const analysis::Link& link = finding.link;
        const std::string range = !link.range ? "null"
                                              : fmt::format(R"({{"start":{},"end":{}}})",
                                                            since_start(link.range->from_ns),
                                                            since_start(link.range->to_ns));
        return fmt::format(R"({{"rule":{},"warns":{},"process":{},"claim":{},"evidence":{},)"
                           R"("event":"{}","method":{},"range":{}}})",
                           Text(finding.rule), finding.warns, finding.process, Text(finding.claim),
                           Text(finding.evidence), NameOf(link.event), Text(link.method), range);
      });
}

// In the order of the enum. The table of locks leads to their holders, so those come with it.
std::vector<Event> ListEvents(const recording::Settings& settings, std::vector<Event> wanted) {
  // What led to a crash is in the other events.
  if (wanted.empty() || wanted == std::vector{Event::kCrash})
    wanted = analysis::RecordedEvents(settings);
  std::set<Event> events(wanted.begin(), wanted.end());
  if (events.contains(Event::kLocks)) events.insert(Event::kLockHolders);
  if (events.empty()) return {Event::kCpu};
  return {events.begin(), events.end()};
}

}  // namespace

void WriteHtmlPayload(const Recording& recording, const HtmlOptions& options,
                      const html::Sink& sink) {
  const analysis::Filter& applied = options.applied;
  std::vector<Event> events = ListEvents(recording.settings, options.events);
  analysis::EventSet shown = analysis::ChooseEvents(recording.settings, events);
  shown.crash |= analysis::ChooseEvents(recording.settings, options.events).crash;
  const analysis::TimeRange range = analysis::RangeOf(recording, applied);
  const bool has_times = recording::HasTimes(recording) && range.length_ns() > 0;
  const auto add = [&](std::string_view name, const std::string& json) {
    sink(fmt::format(R"("{}":)", name));
    sink(json);
    sink(",");
  };
  // They take as long as the stacks do, so they are found meanwhile.
  auto findings = std::async([&] { return FindingsJson(recording, applied, shown); });
  sink("{");
  add("recording", RecordingJson(recording, applied));
  add("threads", List(recording.threads, ThreadJson));
  add("labels", LabelsJson(recording));
  HtmlTags tags{std::vector<uint32_t>(recording.events.size())};
  add("memory", shown.live && recording::HasTimes(recording)
                    ? MakeHtmlMemory(recording, applied, tags.allocations)
                    : "null");
  add("wall", shown.wall ? MakeHtmlWall(recording, tags.events) : "null");
  add("locks", shown.locks ? MakeHtmlLocks(recording, tags.events) : "null");
  add("throws", shown.exceptions ? MakeHtmlThrows(recording, tags.events) : "null");
  add("probes", shown.probe ? MakeHtmlProbes(recording, tags.events) : "null");
  const analysis::Postmortem postmortem =
      shown.crash ? analysis::SurveyPostmortem(recording, applied) : analysis::Postmortem();
  add("postmortem",
      postmortem.empty() ? "null" : '{' + SpellPostmortem(recording, postmortem, Text) + '}');
  std::vector<analysis::Timeline> timelines;
  if (shown.runtime) timelines = analysis::SurveyTimelines(recording);
  add("runtime", shown.runtime ? MakeHtmlRuntime(recording, timelines) : "null");
  add("timeline",
      has_times ? MakeHtmlTimeline(recording, range, shown, tags.events, timelines) : "null");
  std::erase(events, Event::kRuntime);
  std::erase(events, Event::kCrash);
  HtmlSources sources(options.sources);
  sink(R"("events":[)");
  for (const Event event : events) {
    if (event != events.front()) sink(",");
    WriteHtmlEvent(recording, event, tags, range, sources, sink);
  }
  sink("],");
  add("findings", findings.get());
  sink(R"("sources":)");
  sink(sources.Json());
  sink("}");
}

}  // namespace hotwick::exports
