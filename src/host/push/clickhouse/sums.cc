#include "host/push/clickhouse/sums.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "host/analysis/waits.h"
#include "host/recording/process_labels.h"
#include "host/recording/untimed.h"

namespace hotwick::push::clickhouse {
namespace {

using analysis::Event;
using recording::EventKind;
using recording::Recording;
using recording::TimedEvent;
using Texts = decltype(TimedEvent::texts);

// Views of waiting count the threads, so those keep their names.
std::string ThreadName(const std::string& name, Event event) {
  const size_t stem = name.find_last_not_of("0123456789") + 1;
  if (event == Event::kWall || event == Event::kLocks || stem == name.size()) return name;
  return name.substr(0, stem) + "*";
}

class Summer {
 public:
  explicit Summer(const Recording& segment) : segment_(segment) {}

  template <typename Item>
  Amounts& Add(Event event, const Item& item, uint64_t scale, double count, Texts texts = {}) {
    const auto [known, added] = by_indexes_.try_emplace({event, item.thread, item.labels, texts});
    if (added) {
      const auto index = static_cast<uint32_t>(contexts_.size());
      known->second =
          contexts_.try_emplace(MakeContext(event, item.thread, item.labels, texts), index)
              .first->second;
    }
    Amounts& amounts = amounts_[{known->second, item.stack}];
    amounts.weight += item.weight * scale;
    amounts.samples += 1;
    amounts.count += count;
    return amounts;
  }

  Sums Finish() const {
    Sums all{std::vector<Context>(contexts_.size())};
    for (const auto& [context, index] : contexts_) all.contexts[index] = context;
    for (const auto& [key, amounts] : amounts_)
      all.sums.push_back({key.first, key.second, amounts});
    return all;
  }

 private:
  Context MakeContext(Event event, uint32_t thread, uint32_t labels, const Texts& texts) const {
    Context context{
        event, ThreadName(segment_.threads[thread].name, event), {}, segment_.label_sets[labels]};
    for (const uint32_t text : texts) context.texts.push_back(segment_.texts[text]);
    context.labels.erase(std::string(recording::kTraceIdLabel));
    context.labels.erase(std::string(recording::kSpanIdLabel));
    for (const std::string key : {recording::kServiceLabel, recording::kVersionLabel}) {
      if (const auto theirs = context.labels.extract(key))
        context.labels["label." + key] = theirs.mapped();
      const std::string_view value = recording::LabelOf(segment_.processes.front().labels, key);
      if (!value.empty()) context.labels[key] = value;
    }
    return context;
  }

  const Recording& segment_;
  std::map<std::tuple<Event, uint32_t, uint32_t, Texts>, uint32_t> by_indexes_;
  std::map<Context, uint32_t> contexts_;
  std::map<std::pair<uint32_t, uint32_t>, Amounts> amounts_;
};

EventKind KindOf(Event event) {
  if (event == Event::kWall) return EventKind::kWall;
  if (event == Event::kLocks) return EventKind::kLock;
  return event == Event::kLockHolders ? EventKind::kLockHolder : EventKind::kException;
}

}  // namespace

Sums SumSegment(const Recording& segment) {
  const uint64_t interval_ns = segment.settings.interval_ns;
  Summer summer(segment);
  for (const auto& sample : segment.samples) summer.Add(Event::kCpu, sample, interval_ns, 0);
  for (const auto& allocation : segment.allocations) {
    const double objects = allocation.size == 0 ? 0
                                                : static_cast<double>(allocation.weight) /
                                                      static_cast<double>(allocation.size);
    summer.Add(Event::kAlloc, allocation, 1, objects);
  }
  for (const TimedEvent& event : segment.events) {
    if (!wire::AlwaysHasStack(event.kind)) continue;
    Texts texts = event.texts;
    if (event.kind == EventKind::kException) texts[1] = 0;
    Amounts& amounts = summer.Add(
        analysis::EventOf(event.kind), event, event.kind == EventKind::kWall ? interval_ns : 1,
        event.kind == EventKind::kLock ? analysis::WaitsOf(event) : 0, texts);
    if (event.kind == EventKind::kLock)
      amounts.longest_ns = std::max(amounts.longest_ns, event.duration_ns);
  }
  return summer.Finish();
}

void AddSum(Event event, const TimedEvent& like, const Amounts& amounts, double pieces,
            Recording& all) {
  // The longest wait stays one, and those of the mean length stand for the rest.
  if (amounts.longest_ns != 0 && amounts.longest_ns < amounts.weight) {
    AddSum(event, like, {amounts.longest_ns, 1, 1}, 1, all);
    return AddSum(
        event, like,
        {amounts.weight - amounts.longest_ns, amounts.samples, std::max(amounts.count - 1, 1.0)},
        pieces - 1, all);
  }
  const uint64_t start_ns = all.settings.start_ns;
  const bool is_time = event == Event::kCpu || event == Event::kWall;
  const uint64_t unit = is_time ? std::max<uint64_t>(all.settings.interval_ns, 1) : 1;
  const auto mean = static_cast<uint64_t>(
      amounts.count < 1
          ? 0
          : std::min(std::round(static_cast<double>(amounts.weight) / amounts.count), 0x1p62));
  recording::SplitSum((amounts.weight + unit / 2) / unit, pieces, [&](uint64_t weight) {
    if (event == Event::kCpu)
      return all.samples.push_back({start_ns, like.thread, like.stack, weight, like.labels});
    if (event == Event::kAlloc) {
      return all.allocations.push_back({.time_ns = start_ns,
                                        .thread = like.thread,
                                        .stack = like.stack,
                                        .size = mean,
                                        .weight = weight,
                                        .labels = like.labels});
    }
    TimedEvent& timed = all.events.emplace_back(like);
    timed.kind = KindOf(event);
    timed.time_ns = start_ns;
    timed.duration_ns = is_time ? weight * unit : mean;
    timed.weight = weight;
  });
}

}  // namespace hotwick::push::clickhouse
