#include "host/export/html_timeline.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <tuple>

#include "host/analysis/idle.h"
#include "host/export/html_bins.h"
#include "host/export/html_json.h"
#include "host/export/html_numbers.h"
#include "host/export/html_waits.h"
#include "host/os/digits.h"

namespace hotwick::exports {
namespace {

using html::AppendNumber;
using html::Bins;
using html::List;
using recording::EventKind;
using recording::Recording;
using recording::TimedEvent;

// The tracks of a lane are the ThreadStates, and then these.
constexpr uint32_t kRunning = 0;
constexpr uint32_t kIdle = kIdleTrack;
constexpr uint32_t kLockWait = kIdle + 1;
constexpr uint32_t kExceptions = kIdle + 2;

constexpr size_t kMostLanes = 5000;
constexpr uint32_t kMostBins = 4096;
constexpr size_t kMostLaneBytes = 2 << 20;
constexpr size_t kMostReadings = 2000;  // Of each counter.

// Nanoseconds, or exceptions, within a time.
struct Span {
  uint64_t time_ns = 0;
  uint64_t duration_ns = 0;
  uint64_t amount = 0;
};

struct Lane {
  uint32_t thread = 0;
  std::map<uint32_t, std::vector<Span>> tracks;
  uint64_t hot_ns = 0;  // On a core, or in need of a core or a lock.
  uint64_t busy_ns = 0;
  uint64_t idle_ns = 0;

  // One that `joins` becomes a part of the one before it.
  void Add(uint32_t track, Span span, bool joins = false) {
    std::vector<Span>& spans = tracks[track];
    if (joins) {
      spans.back().duration_ns = span.time_ns + span.duration_ns - spans.back().time_ns;
      spans.back().amount += span.amount;
    } else {
      spans.push_back(span);
    }
    const auto state = static_cast<analysis::ThreadState>(track);
    if (WantsCpu(state) || track == kLockWait) hot_ns += span.amount;
    if (track < kIdle) busy_ns += span.amount;
    if (track == kIdle) idle_ns += span.amount;
  }

  bool IsIdle() const {
    return busy_ns < idle_ns / 99 && !tracks.contains(kLockWait) && !tracks.contains(kExceptions);
  }
};

// A thread's samples within one of the finest bins are kept as one span, which bounds the memory.
void AddCpuTime(const Recording& recording, const Bins& finest, std::vector<Lane>& lanes) {
  std::vector<uint32_t> last_bins(lanes.size(), UINT32_MAX);  // Where each last span begins.
  for (const recording::CpuSample& sample : recording.samples) {
    const uint64_t cpu_ns =
        std::min(sample.weight * recording.settings.interval_ns, sample.time_ns);
    const uint32_t bin = finest.IndexOf(sample.time_ns - cpu_ns);
    const bool joins = bin == last_bins[sample.thread] && bin == finest.IndexOf(sample.time_ns);
    lanes[sample.thread].Add(kRunning, {sample.time_ns - cpu_ns, cpu_ns, cpu_ns}, joins);
    last_bins[sample.thread] = bin;
  }
}

// Busiest first.
std::vector<Lane> ListLanes(const Recording& recording, const analysis::EventSet& shown,
                            const std::vector<uint32_t>& tags, const Bins& finest) {
  const uint64_t interval_ns = recording.settings.interval_ns;
  std::vector<Lane> lanes(recording.threads.size());
  for (uint32_t thread = 0; thread < lanes.size(); ++thread) lanes[thread].thread = thread;
  for (size_t index = 0; index < tags.size(); ++index) {
    const TimedEvent& event = recording.events[index];
    if (!shown.has(analysis::EventOf(event.kind))) continue;
    const auto add = [&](uint32_t track, uint64_t amount) {
      lanes[event.thread].Add(track, {event.time_ns, event.duration_ns, amount});
    };
    if (event.kind == EventKind::kWall) add(tags[index] % kWallTracks, event.weight * interval_ns);
    if (event.kind == EventKind::kLock) add(kLockWait, event.weight);
    if (event.kind == EventKind::kException) add(kExceptions, event.weight);
  }
  if (!shown.wall && (shown.cpu || shown.timed()) && interval_ns != 0)
    AddCpuTime(recording, finest, lanes);
  std::erase_if(lanes, [](const Lane& lane) { return lane.tracks.empty(); });
  analysis::SortDown(lanes, [](const Lane& lane) {
    return std::tuple(!lane.IsIdle(), lane.hot_ns, lane.busy_ns);
  });
  return lanes;
}

// `unit` is the amount that has the value 1. What is there is never rounded to nothing.
void AppendRuns(const std::vector<Span>& spans, const Bins& bins, uint64_t unit,
                std::string& bytes) {
  std::vector<uint64_t> values(bins.count());
  for (const Span& span : spans) {
    bins.Spread(span.time_ns, span.duration_ns, span.amount,
                [&](uint32_t bin, uint64_t part) { values[bin] += part; });
  }
  for (uint64_t& value : values) {
    if (value != 0) value = std::max<uint64_t>(1, (value + unit / 2) / unit);
  }
  std::string runs;
  size_t count = 0;
  size_t last_end = 0;
  for (size_t start = 0, end = 0; start < values.size(); start = end) {
    while (end < values.size() && values[end] == values[start]) ++end;
    if (values[start] == 0) continue;
    AppendNumber(start - last_end, runs);
    AppendNumber(end - start, runs);
    AppendNumber(values[start], runs);
    last_end = end;
    ++count;
  }
  AppendNumber(count, bytes);
  bytes += runs;
}

// None if it is too long, and fewer bins would help.
std::optional<std::string> LanesJson(std::span<const Lane> lanes, const Bins& bins) {
  const uint64_t percent_ns = std::max<uint64_t>(1, bins.bin_ns() / 100);
  std::string json;
  for (const Lane& lane : lanes) {
    std::string bytes;
    for (const auto& [track, spans] : lane.tracks) {
      AppendNumber(track, bytes);
      AppendRuns(spans, bins, track == kExceptions ? 1 : percent_ns, bytes);
    }
    json += fmt::format(R"({}{{"thread":{},"idle":{},"runs":"{}"}})", json.empty() ? "" : ",",
                        lane.thread, lane.IsIdle(), os::Base64(bytes));
    if (json.size() > kMostLaneBytes && bins.count() > 1) return std::nullopt;
  }
  return '[' + json + ']';
}

// Of too many readings, the highest of each few stays.
std::string CounterJson(uint32_t process, const analysis::Counter& counter, uint64_t start_ns) {
  using analysis::Reading;
  const size_t step = (counter.readings.size() - 1) / kMostReadings + 1;
  std::vector<Reading> kept;
  for (size_t at = 0; at < counter.readings.size(); ++at) {
    const Reading& reading = counter.readings[at];
    if (at % step == 0) kept.push_back(reading);
    if (reading.value > kept.back().value) kept.back() = reading;
  }
  const auto since_start = [&](uint64_t ns) { return std::max(ns, start_ns) - start_ns; };
  const auto time_json = [&](const Reading& reading) {
    return std::to_string(since_start(reading.time_ns));
  };
  return fmt::format(
      R"({{"process":{},"name":{},"fromNs":{},"timesNs":{},"values":{}}})", process,
      html::Text(counter.name), since_start(counter.from_ns), List(kept, time_json),
      List(kept, [](const Reading& reading) { return std::to_string(reading.value); }));
}

std::string CountersJson(const std::vector<analysis::Timeline>& timelines, uint64_t start_ns) {
  constexpr size_t kMostCounters = 16;  // Of each process.
  std::vector<std::string> counters;
  for (const analysis::Timeline& timeline : timelines) {
    for (const analysis::Counter& counter : html::First(timeline.counters, kMostCounters)) {
      counters.push_back(CounterJson(timeline.process, counter, start_ns));
    }
  }
  return List(counters, [](const std::string& json) { return json; });
}

}  // namespace

std::string MakeHtmlTimeline(const Recording& recording, analysis::TimeRange range,
                             const analysis::EventSet& shown, const std::vector<uint32_t>& tags,
                             const std::vector<analysis::Timeline>& timelines) {
  const std::vector<Lane> all =
      ListLanes(recording, shown, tags, Bins(range, kMostBins, recording.settings.interval_ns));
  const std::span lanes = html::First(all, kMostLanes);
  std::set<uint32_t> tracks;
  for (const Lane& lane : lanes) {
    for (const auto& track : lane.tracks) tracks.insert(track.first);
  }
  const uint64_t start_ns = recording.settings.start_ns;
  for (uint32_t count = kMostBins;; count /= 2) {
    const Bins bins(range, count, recording.settings.interval_ns);
    const std::optional<std::string> lanes_json = LanesJson(lanes, bins);
    if (!lanes_json) continue;
    return fmt::format(
        R"({{"startNs":{},"endNs":{},"binNs":{},"tracks":{},"lanes":{},"lanesLeftOut":{},)"
        R"("counters":{}}})",
        range.from_ns - start_ns, std::max(range.to_ns, range.from_ns + 1) - start_ns,
        bins.bin_ns(), List(tracks, [](uint32_t track) { return std::to_string(track); }),
        *lanes_json, all.size() - lanes.size(), CountersJson(timelines, start_ns));
  }
}

}  // namespace hotwick::exports
