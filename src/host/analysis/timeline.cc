#include "host/analysis/timeline.h"

#include <map>

#include "host/analysis/rate.h"
#include "host/recording/crash_events.h"

namespace hotwick::analysis {
namespace {

using recording::EventKind;
using recording::TimedEvent;

uint64_t OrZero(uint64_t number) { return number == wire::kNotKnown ? 0 : number; }

class SpanSums {
 public:
  void Add(const TimedEvent& event, std::string_view name, std::string_view cause,
           uint64_t pause_ns, uint64_t bytes) {
    for (Spans* spans : {&all_, &groups_[{name, cause}]}) {
      spans->count += event.weight;
      spans->duration_ns += event.duration_ns;
      spans->pause_ns += pause_ns;
      spans->bytes += bytes;
      // Of pauses that are known only as a sum, the longest is at least the mean.
      const uint64_t each_ns = pause_ns / std::max<uint64_t>(event.weight, 1);
      if (each_ns <= spans->longest_pause_ns) continue;
      spans->longest_pause_ns = each_ns;
      spans->longest_pause_at_ns = event.time_ns;
    }
  }

  SpanGroups Finish() const {
    SpanGroups all{all_};
    for (const auto& [key, spans] : groups_) all.groups.push_back({spans, key.first, key.second});
    SortDown(all.groups, [](const Spans& spans) { return std::pair(spans.pause_ns, spans.count); });
    return all;
  }

 private:
  Spans all_;
  std::map<std::pair<std::string_view, std::string_view>, Spans> groups_;
};

void MakeRates(Counter& counter) {
  // The kernel adds to its totals in ticks, so a rate over a shorter time could be any number.
  constexpr uint64_t kShortestNs = 50'000'000;
  const std::vector<Reading> totals = std::exchange(counter.readings, {});
  Reading before = totals.front();
  for (const auto [time_ns, value] : totals) {
    if (time_ns - before.time_ns < kShortestNs || value < before.value) continue;
    counter.readings.push_back(
        {time_ns, PerSecond(value - before.value, time_ns - before.time_ns)});
    before = {time_ns, value};
  }
  if (counter.readings.empty()) return;
  counter.total = std::max(totals.back().value, before.value) - totals.front().value;
  counter.mean =
      PerSecond(before.value - totals.front().value, before.time_ns - totals.front().time_ns);
}

Counter Summarize(std::string_view name, const std::vector<Reading>& readings) {
  Counter counter{.name = name, .is_rate = name.ends_with("_ns"), .readings = readings};
  counter.from_ns = readings.front().time_ns;
  for (const Reading& reading : readings) counter.mean += reading.value;
  counter.mean /= readings.size();
  if (counter.is_rate) MakeRates(counter);
  if (counter.readings.empty()) return counter;
  const auto [least, most] = std::ranges::minmax(counter.readings, {}, &Reading::value);
  counter.least = least.value;
  counter.most = most.value;
  return counter;
}

class Survey {
 public:
  void Add(const TimedEvent& event, const std::vector<std::string>& texts) {
    const std::string_view name = texts[event.texts[0]];
    const uint64_t number = OrZero(event.numbers[0]);
    timeline_.counts.at(static_cast<size_t>(event.kind)) += event.weight;
    switch (event.kind) {
      case EventKind::kGc:
        collectors_.Add(name, event.weight);
        return collections_.Add(event, texts[event.texts[2]], texts[event.texts[1]], number,
                                FreedBy(event));
      case EventKind::kPause:
        return pauses_.Add(event, name, {}, event.duration_ns, 0);
      case EventKind::kCompile:
        return compilations_.Add(event, texts[event.texts[1]], {}, 0, number);
      case EventKind::kCounter:
        return readings_[name].push_back({event.time_ns, number});
      case EventKind::kVmStart:
      case EventKind::kVmInit:
      case EventKind::kVmDeath:
        return timeline_.stages.push_back(&event);
      case EventKind::kExhausted:
        return timeline_.exhausted.push_back(&event);
      case EventKind::kLost:
        return lost_.Add(name, event.weight);
      default:
        return;
    }
  }

  Timeline Finish(uint32_t process) const {
    Timeline timeline = timeline_;
    timeline.process = process;
    timeline.collections = collections_.Finish();
    timeline.pauses = pauses_.Finish();
    timeline.compilations = compilations_.Finish();
    timeline.collectors = Rank(collectors_);
    timeline.lost = Rank(lost_);
    for (const auto& [name, readings] : readings_) {
      Counter counter = Summarize(name, readings);
      if (!counter.readings.empty()) timeline.counters.push_back(std::move(counter));
    }
    return timeline;
  }

 private:
  static uint64_t FreedBy(const TimedEvent& collection) {
    const uint64_t before = OrZero(collection.numbers[1]);
    return before - std::min(before, collection.numbers[2]);
  }

  Timeline timeline_;
  SpanSums collections_;
  SpanSums pauses_;
  SpanSums compilations_;
  Tally<std::string_view> collectors_;
  Tally<std::string_view> lost_;
  std::map<std::string_view, std::vector<Reading>> readings_;
};

}  // namespace

const Counter* Timeline::FindCounter(std::string_view name) const {
  const auto found = std::ranges::find(counters, name, &Counter::name);
  return found == counters.end() ? nullptr : &*found;
}

std::vector<Timeline> SurveyTimelines(const recording::Recording& recording) {
  std::map<uint32_t, Survey> surveys;
  for (const TimedEvent& event : recording.events) {
    if (wire::ShapeOf(event.kind).group != recording::EventGroup::kRuntime ||
        recording::IsOfCrash(event.kind)) {
      continue;
    }
    surveys[recording.threads[event.thread].process].Add(event, recording.texts);
  }
  std::vector<Timeline> timelines;
  timelines.reserve(surveys.size());
  for (const auto& [process, survey] : surveys) timelines.push_back(survey.Finish(process));
  return timelines;
}

}  // namespace hotwick::analysis
