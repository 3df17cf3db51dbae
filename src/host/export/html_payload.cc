#include "host/export/html_payload.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "host/analysis/live.h"
#include "host/analysis/losses.h"
#include "host/export/html_json.h"
#include "host/export/html_memory.h"
#include "host/export/html_runtime.h"
#include "host/export/html_stacks.h"
#include "host/export/html_tables.h"
#include "host/export/html_timeline.h"
#include "host/export/html_waits.h"

namespace hotwick::exports {
namespace {

using analysis::Event;
using html::Counts;
using html::List;
using html::Text;
using recording::Recording;

std::string Numbers(const auto& items, auto member) {
  return List(
      items, [&](const auto& item) { return std::to_string(static_cast<uint32_t>(item.*member)); });
}

std::string LossesJson(const analysis::Losses& losses) {
  const auto loss = [](uint64_t samples, const analysis::Losses::Counts& causes = {}) {
    return fmt::format(R"({{"samples":{},"causes":{}}})", samples, Counts(causes));
  };
  return fmt::format(
      R"({{"dropped":{},"broken":{},"truncated":{},"unnamed":{},)"
      R"("withoutSymbols":{},"unsampled":{},"kernelWithoutStack":{},"inexact":{}}})",
      loss(losses.dropped, losses.dropped_by_reason), loss(losses.broken, losses.broken_by_reason),
      loss(losses.truncated), loss(losses.unnamed),
      loss(losses.without_symbols, losses.without_symbols_by_file), loss(losses.unsampled),
      loss(losses.kernel_without_stack), loss(losses.inexact));
}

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
  add_globs("--include", filter.include);
  add_globs("--exclude", filter.exclude);
  return words;
}

bool IsDropped(const Recording& recording, uint32_t stack) {
  return recording.frames[recording.stacks[stack].frame].name == recording::kDroppedFrame;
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

std::string MethodsJson(const std::vector<HtmlTables::Method>& methods) {
  std::map<std::set<std::string>, size_t> origin_ids;
  std::vector<std::set<std::string>> origins;
  const std::string origin_column = List(methods, [&](const HtmlTables::Method& method) {
    const auto [entry, added] = origin_ids.try_emplace(method.origins, origins.size());
    if (added) origins.push_back(method.origins);
    return std::to_string(entry->second);
  });
  return fmt::format(R"({{"name":{},"kind":{},"origin":{},"origins":{}}})",
                     List(methods, [](const auto& method) { return Text(method.name); }),
                     Numbers(methods, &HtmlTables::Method::kind), origin_column,
                     List(origins, [](const auto& files) { return List(files, Text); }));
}

std::string FramesJson(const std::vector<HtmlTables::Frame>& frames) {
  using Frame = HtmlTables::Frame;
  return fmt::format(R"({{"method":{},"form":{},"tier":{}}})", Numbers(frames, &Frame::method),
                     Numbers(frames, &Frame::form), Numbers(frames, &Frame::tier));
}

// `projected` has the samples of `event`.
std::string EventJson(Event event, const Recording& projected,
                      const std::optional<HtmlFacets>& facets) {
  analysis::Losses losses = analysis::CountLosses(projected);
  if (event != Event::kCpu) losses.dropped_by_reason.clear();  // They are the CPU's.
  const auto taken = std::ranges::count_if(
      projected.samples, [&](const auto& sample) { return !IsDropped(projected, sample.stack); });
  const HtmlTables tables = MakeHtmlTables(projected);
  const HtmlStacks stacks = EncodeHtmlStacks(projected, tables, facets);
  return fmt::format(
      R"({{"event":"{}","samples":{},"taken":{},"losses":{},"methods":{},"frames":{},)"
      R"("stacks":{{"nodeCount":{},"cellCount":{},"sliceNs":{},"encoded":"{}"}}}})",
      NameOf(event), losses.total, taken, LossesJson(losses), MethodsJson(tables.methods),
      FramesJson(tables.frames), stacks.node_count, stacks.cell_count, stacks.slice_ns,
      stacks.encoded);
}

// Makes the timed events of `event` the samples of `copy`, and returns their facets.
std::vector<HtmlFacets::Sample> ProjectTimed(const Recording& recording, Event event,
                                             const std::vector<uint32_t>& tags, Recording& copy) {
  std::vector<HtmlFacets::Sample> facets;
  copy.samples.clear();
  for (size_t index = 0; index < tags.size(); ++index) {
    const recording::TimedEvent& timed = recording.events[index];
    if (analysis::EventOf(timed.kind) != event || !analysis::IsSample(timed)) continue;
    copy.samples.push_back({timed.time_ns, timed.thread, timed.stack, timed.weight});
    facets.push_back({tags[index], timed.duration_ns});
  }
  return facets;
}

// `range` is the timeline's, if the page has one.
std::string EventsJson(const Recording& recording, std::vector<Event> events,
                       const std::vector<uint32_t>& tags,
                       std::optional<analysis::TimeRange> range) {
  std::erase(events, Event::kRuntime);
  std::optional<Recording> copy;
  return List(events, [&](Event event) {
    std::optional<HtmlFacets> facets;
    if (range) facets = HtmlFacets{*range};
    if (event == Event::kCpu) return EventJson(event, recording, facets);
    if (!copy) copy = recording;
    if (facets && event >= Event::kWall) {
      facets->samples = ProjectTimed(recording, event, tags, *copy);
    } else {
      analysis::Project(event, *copy);
    }
    return EventJson(event, *copy, facets);
  });
}

// In the order of the enum. The table of locks leads to their holders, so those come with it.
std::vector<Event> ListEvents(const recording::Settings& settings, std::vector<Event> wanted) {
  if (wanted.empty()) wanted = analysis::RecordedEvents(settings);
  std::set<Event> events(wanted.begin(), wanted.end());
  if (events.contains(Event::kLocks)) events.insert(Event::kLockHolders);
  if (events.empty()) return {Event::kCpu};
  return {events.begin(), events.end()};
}

}  // namespace

std::string MakeHtmlPayload(const Recording& recording, const analysis::Filter& applied,
                            std::vector<Event> events) {
  events = ListEvents(recording.settings, std::move(events));
  const analysis::EventSet shown = analysis::ChooseEvents(recording.settings, events);
  std::optional<analysis::TimeRange> range;
  if (events.back() >= Event::kWall && events.back() != Event::kProbe)
    range = analysis::RangeOf(recording, applied);

  std::vector<uint32_t> tags(recording.events.size());
  const std::string wall = shown.wall ? MakeHtmlWall(recording, tags) : "null";
  const std::string locks = shown.locks ? MakeHtmlLocks(recording, tags) : "null";
  const std::string throws = shown.exceptions ? MakeHtmlThrows(recording, tags) : "null";
  std::vector<analysis::Timeline> timelines;
  if (shown.runtime) timelines = analysis::SurveyTimelines(recording);
  return fmt::format(R"({{"recording":{},"threads":{},"events":{},"memory":{},"wall":{},)"
                     R"("locks":{},"throws":{},"runtime":{},"timeline":{}}})",
                     RecordingJson(recording, applied), List(recording.threads, ThreadJson),
                     EventsJson(recording, events, tags, range),
                     shown.live ? MakeHtmlMemory(recording, applied) : "null", wall, locks, throws,
                     shown.runtime ? MakeHtmlRuntime(recording, timelines) : "null",
                     range ? MakeHtmlTimeline(recording, *range, shown, tags, timelines) : "null");
}

}  // namespace hotwick::exports
