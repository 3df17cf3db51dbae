#include "host/export/html_events.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "host/analysis/live.h"
#include "host/analysis/losses.h"
#include "host/export/html_json.h"
#include "host/export/html_stacks.h"
#include "host/export/html_tables.h"

namespace hotwick::exports {
namespace {

using analysis::Event;
using html::Counts;
using html::List;
using html::Text;
using recording::Recording;

// Every thread has wall time all the time, so it would outgrow the other events.
constexpr size_t kMostExactWallEvents = 200'000;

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

std::string MethodsJson(const std::vector<HtmlTables::Method>& methods) {
  std::map<std::set<std::string>, size_t> origin_ids;
  std::vector<std::set<std::string>> origins;
  const std::string origin_column = List(methods, [&](const HtmlTables::Method& method) {
    const auto [entry, added] = origin_ids.try_emplace(method.origins, origins.size());
    if (added) origins.push_back(method.origins);
    return std::to_string(entry->second);
  });
  return fmt::format(R"({{"name":{},"kind":{},"isOwn":{},"origin":{},"origins":{}}})",
                     List(methods, [](const auto& method) { return Text(method.name); }),
                     Numbers(methods, &HtmlTables::Method::kind),
                     Numbers(methods, &HtmlTables::Method::is_own), origin_column,
                     List(origins, [](const auto& files) { return List(files, Text); }));
}

std::string FramesJson(const HtmlTables& tables, HtmlSources& sources) {
  using Frame = HtmlTables::Frame;
  const auto file_json = [&](const SourceName& file) {
    return fmt::format(R"({{"path":{},"source":{}}})", Text(file.path),
                       file.path.empty() ? "null" : sources.Refer(file));
  };
  // The program's own files have the first claim on the room.
  for (const SourceName& file : tables.files) {
    if (file.is_own) sources.Refer(file);
  }
  const std::vector<Frame>& frames = tables.frames;
  return fmt::format(R"({{"method":{},"form":{},"tier":{},"line":{},"file":{},"files":{}}})",
                     Numbers(frames, &Frame::method), Numbers(frames, &Frame::form),
                     Numbers(frames, &Frame::tier), Numbers(frames, &Frame::line),
                     Numbers(frames, &Frame::file), List(tables.files, file_json));
}

// An event other than the CPU, made into samples.
struct Projection {
  std::vector<recording::CpuSample> samples;
  std::vector<uint32_t> tags;
  std::vector<uint64_t> durations_ns;
};

Projection ProjectHeap(const Recording& recording, Event event, const HtmlTags& tags) {
  Projection projection{analysis::HeapSamples(recording, event)};
  const std::vector<uint64_t> live =
      event == Event::kLive ? analysis::WeighLiveObjects(recording) : std::vector<uint64_t>();
  for (size_t index = 0; index < tags.allocations.size(); ++index) {
    const uint64_t bytes =
        event == Event::kLive ? live[index] : recording.allocations[index].weight;
    if (bytes != 0) projection.tags.push_back(tags.allocations[index]);
  }
  return projection;
}

Projection ProjectTimed(const Recording& recording, Event event, const HtmlTags& tags) {
  Projection projection{analysis::TimedSamples(recording, event)};
  // A probed call is one whole, as a throw is.
  const bool lasts = event != Event::kExceptions && event != Event::kProbe;
  for (size_t index = 0; index < tags.events.size(); ++index) {
    const recording::TimedEvent& timed = recording.events[index];
    if (analysis::EventOf(timed.kind) != event || !analysis::IsSample(timed)) continue;
    projection.tags.push_back(tags.events[index]);
    if (lasts) projection.durations_ns.push_back(timed.duration_ns);
  }
  return projection;
}

}  // namespace

bool IsDropped(const Recording& recording, uint32_t stack) {
  return recording.frames[recording.stacks[stack].frame].name == recording::kDroppedFrame;
}

void WriteHtmlEvent(const Recording& recording, Event event, const HtmlTags& tags,
                    analysis::TimeRange range, HtmlSources& sources, const html::Sink& sink) {
  Projection projection;
  analysis::Losses losses;
  if (event == Event::kCpu) {
    losses = analysis::CountLosses(recording);
  } else if (analysis::IsOfHeap(event)) {
    losses = analysis::CountLostBytes(recording, event);
    projection = ProjectHeap(recording, event, tags);
  } else {
    losses = analysis::CountLostEvents(recording, event);
    projection = ProjectTimed(recording, event, tags);
  }
  HtmlSamples shown{event == Event::kCpu ? recording.samples : projection.samples, projection.tags,
                    projection.durations_ns};
  if (event == Event::kWall) shown.most_exact = kMostExactWallEvents;
  const auto taken = std::ranges::count_if(
      shown.samples, [&](const auto& sample) { return !IsDropped(recording, sample.stack); });
  const HtmlTables tables = MakeHtmlTables(recording, shown.samples);
  sink(fmt::format(R"({{"event":"{}","samples":{},"taken":{},"losses":{},"methods":)",
                   NameOf(event), losses.total, taken, LossesJson(losses)));
  sink(MethodsJson(tables.methods));
  sink(R"(,"frames":)");
  sink(FramesJson(tables, sources));
  sink(R"(,"stacks":)");
  WriteHtmlStacks(recording, tables, shown, range, sink);
  sink("}");
}

}  // namespace hotwick::exports
