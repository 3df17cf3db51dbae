#include "host/export/html_runtime.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "host/export/html_json.h"
#include "host/recording/crash_events.h"

namespace hotwick::exports {
namespace {

using html::First;
using html::List;
using html::Text;
using recording::EventKind;
using recording::Recording;
using recording::TimedEvent;

constexpr size_t kMostEvents = 20'000;
constexpr size_t kMostGroups = 100;

bool IsListed(EventKind kind) {
  return wire::ShapeOf(kind).group == recording::EventGroup::kRuntime &&
         kind != EventKind::kCounter && kind != EventKind::kLost && !recording::IsOfCrash(kind);
}

// The members of a `SpanGroup`.
std::string GroupJson(const analysis::SpanGroup& group) {
  return fmt::format(R"("name":{},"cause":{},"count":{},"durationNs":{},"pauseNs":{},)"
                     R"("longestPauseNs":{},"bytes":{})",
                     Text(group.name), Text(group.cause), group.count, group.duration_ns,
                     group.pause_ns, group.longest_pause_ns, group.bytes);
}

std::string SpansJson(const analysis::SpanGroups& spans) {
  const auto group_json = [](const auto& group) { return '{' + GroupJson(group) + '}'; };
  return fmt::format(R"({{{},"groupCount":{},"groups":{}}})", GroupJson({spans}),
                     spans.groups.size(), List(First(spans.groups, kMostGroups), group_json));
}

std::string ProcessJson(const analysis::Timeline& timeline) {
  std::vector<analysis::Counted> counts;
  for (size_t kind = 0; kind < wire::kEventKinds; ++kind) {
    if (timeline.counts.at(kind) == 0 || !IsListed(static_cast<EventKind>(kind))) continue;
    counts.push_back({wire::kEventShapes.at(kind).type, timeline.counts.at(kind)});
  }
  const auto name_json = [](const analysis::Counted& counted) { return Text(counted.name); };
  return fmt::format(R"({{"process":{},"collectors":{},"collections":{},"pauses":{},)"
                     R"("compilations":{},"counts":{},"lost":{}}})",
                     timeline.process, List(First(timeline.collectors, kMostGroups), name_json),
                     SpansJson(timeline.collections), SpansJson(timeline.pauses),
                     SpansJson(timeline.compilations), html::Counts(counts),
                     html::Counts(First(timeline.lost, kMostGroups)));
}

struct Kind {
  const wire::EventShape* shape = nullptr;
  size_t index = 0;  // In the page.
  uint64_t count = 0;
  std::vector<const TimedEvent*> listed;
};

// Kinds share the room equally, and a rare one leaves the rest of its share to the others.
void KeepLongest(std::vector<Kind*> kinds) {
  std::ranges::stable_sort(kinds, {}, [](const Kind* kind) { return kind->listed.size(); });
  size_t room = kMostEvents;
  size_t left = kinds.size();
  for (Kind* kind : kinds) {
    analysis::SortDown(kind->listed, &TimedEvent::duration_ns);
    kind->listed.resize(std::min(kind->listed.size(), room / left--));
    room -= kind->listed.size();
  }
}

std::string KindJson(const Kind* kind) {
  uint64_t listed = 0;
  for (const TimedEvent* event : kind->listed) listed += event->weight;
  return fmt::format(R"({{"type":"{}","numbers":{},"count":{},"listed":{}}})", kind->shape->type,
                     List(kind->shape->numbers, Text), kind->count, listed);
}

// Only the texts of the events that are listed, so that nothing filtered away is in the page.
class Texts {
 public:
  std::string IndexJson(uint32_t recorded) {
    const auto [entry, added] = indexes_.try_emplace(recorded, used_.size());
    if (added) used_.push_back(recorded);
    return std::to_string(entry->second);
  }

  std::string Json(const Recording& recording) const {
    return List(used_, [&](uint32_t text) { return Text(recording.texts[text]); });
  }

 private:
  std::unordered_map<uint32_t, size_t> indexes_;
  std::vector<uint32_t> used_;
};

// Without the slots at the end that are `unused`.
auto Used(const auto& slots, uint64_t unused) {
  std::span used(slots.data(), slots.size());
  while (!used.empty() && used.back() == unused) used = used.first(used.size() - 1);
  return used;
}

std::string NumberJson(uint64_t number) {
  return number == wire::kNotKnown ? "null" : std::to_string(number);
}

}  // namespace

std::string MakeHtmlRuntime(const Recording& recording,
                            const std::vector<analysis::Timeline>& timelines) {
  std::map<EventKind, Kind> by_kind;
  for (const TimedEvent& event : recording.events) {
    if (!IsListed(event.kind)) continue;
    by_kind[event.kind].count += event.weight;
    by_kind[event.kind].listed.push_back(&event);
  }
  std::vector<Kind*> kinds;
  for (auto& [name, kind] : by_kind) {
    kind.shape = &wire::ShapeOf(name);
    kind.index = kinds.size();
    kinds.push_back(&kind);
  }
  KeepLongest(kinds);
  std::vector<const TimedEvent*> listed;
  for (const Kind* kind : kinds)
    listed.insert(listed.end(), kind->listed.begin(), kind->listed.end());
  std::ranges::sort(listed);

  Texts texts;
  const uint64_t start_ns = recording.settings.start_ns;
  const std::string events = List(listed, [&](const TimedEvent* event) {
    return fmt::format(
        "[{},{},{},{},{},{},{}]", by_kind.at(event->kind).index,
        std::max(event->time_ns, start_ns) - start_ns, event->duration_ns, event->weight,
        event->thread,
        List(Used(event->texts, 0), [&](uint32_t text) { return texts.IndexJson(text); }),
        List(Used(event->numbers, wire::kNotKnown), NumberJson));
  });
  return fmt::format(R"({{"processes":{},"kinds":{},"texts":{},"events":{}}})",
                     List(timelines, ProcessJson), List(kinds, KindJson), texts.Json(recording),
                     events);
}

}  // namespace hotwick::exports
