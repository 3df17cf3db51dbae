#include "host/export/chrome_timeline.h"

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <queue>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "host/analysis/event_sites.h"
#include "host/analysis/timeline.h"
#include "host/recording/crash_events.h"

namespace hotwick::exports {
namespace {

using recording::EventKind;
using recording::TimedEvent;

// Where the events of a kind are drawn, and which of their texts tell of them.
struct Style {
  std::string_view row;  // Empty for the thread's own.
  bool per_thread = false;
  size_t title = 0;
  size_t detail = 1;
};

// None for the kinds that would only crowd the rest, as loaded classes do.
std::optional<Style> StyleOf(EventKind kind) {
  switch (kind) {
    case EventKind::kGc:
      return Style{.row = "Collections", .title = 2};
    case EventKind::kPause:
      return Style{.row = "Pauses"};
    case EventKind::kCompile:
      return Style{.row = "Compilations"};
    case EventKind::kLock:
      return Style{.row = "Lock waits", .per_thread = true};
    case EventKind::kException:
      return Style{};
    case EventKind::kVmStart:
    case EventKind::kVmInit:
    case EventKind::kVmDeath:
    case EventKind::kExhausted:
    case EventKind::kLost:
    case EventKind::kCrash:
    case EventKind::kOutOfMemory:
    case EventKind::kSave:
      return Style{.row = "Runtime"};
    default:
      return std::nullopt;
  }
}

class Painter {
 public:
  Painter(const recording::Recording& recording, TraceFile& file)
      : recording_(recording), file_(file), sites_(recording) {}

  void Draw(const TimedEvent& event, const Style& style) {
    const std::string_view type = wire::ShapeOf(event.kind).type;
    const std::string& title = recording_.texts[event.texts.at(style.title)];
    const std::string extent =
        event.duration_ns == 0 ? R"("ph":"i","s":"t")"
                               : R"("ph":"X","dur":)" + TraceFile::Microseconds(event.duration_ns);
    file_.Add(
        style.row.empty() ? file_.RowOf(event.thread) : FindRoom(event, style),
        fmt::format(R"({},"cat":"{}","name":{},"ts":{},"args":{{{}}})", extent, type,
                    os::JsonString(fmt::format("{}{}{}", type, title.empty() ? "" : ": ", title)),
                    TimeOf(event.time_ns), Arguments(event, style)));
  }

  // A viewer holds a value until the next. A rate is of the time before its reading.
  void Draw(uint32_t process, const analysis::Counter& counter) {
    const uint32_t pid = recording_.processes[process].pid;
    const std::string name =
        os::JsonString(fmt::format("{}{}", counter.name, counter.is_rate ? " a second" : ""));
    uint64_t before_ns = counter.from_ns;
    for (const auto [time_ns, value] : counter.readings) {
      file_.Add({pid, pid},
                fmt::format(R"("ph":"C","cat":"counter","name":{},"ts":{},"args":{{"value":{}}})",
                            name, TimeOf(counter.is_rate ? before_ns : time_ns), value));
      before_ns = time_ns;
    }
  }

 private:
  // When it is free again, and its tid.
  using Lane = std::pair<uint64_t, uint64_t>;
  using Lanes = std::priority_queue<Lane, std::vector<Lane>, std::greater<>>;

  uint64_t OffsetOf(uint64_t time_ns) const {
    return time_ns - std::min(time_ns, recording_.settings.start_ns);
  }
  std::string TimeOf(uint64_t time_ns) const { return TraceFile::Microseconds(OffsetOf(time_ns)); }

  // Viewers take the slices of one row for calls, which nest. So those that overlap get a row each.
  TraceFile::Row FindRoom(const TimedEvent& event, const Style& style) {
    const recording::Thread& thread = recording_.threads[event.thread];
    Lanes& lanes = lanes_[{thread.process, style.per_thread ? event.thread : 0, style.row}];
    TraceFile::Row row{recording_.processes[thread.process].pid};
    if (!lanes.empty() && lanes.top().first <= OffsetOf(event.time_ns)) {
      row.tid = lanes.top().second;
      lanes.pop();
    } else {
      row = file_.AddRow(thread.process, style.per_thread ? fmt::format("{} of {} ({})", style.row,
                                                                        thread.name, thread.tid)
                                                          : std::string(style.row));
    }
    lanes.emplace(OffsetOf(event.time_ns) + event.duration_ns, row.tid);
    return row;
  }

  // The fields of jsonl but for details, and "detail", the only one that the Firefox Profiler
  // shows.
  std::string Arguments(const TimedEvent& event, const Style& style) {
    const wire::EventShape& shape = wire::ShapeOf(event.kind);
    std::string members = fmt::format(R"("weight":{})", event.weight);
    const auto add = [&](std::string_view key, std::string_view text) {
      if (!text.empty() && !key.empty())
        members += fmt::format(R"(,"{}":{})", key, os::JsonString(text));
    };
    for (size_t slot = 0; slot < shape.texts.size(); ++slot) {
      if (recording::IsDetails(event.kind, slot)) continue;
      add(shape.texts[slot], recording_.texts[event.texts[slot]]);
    }
    for (size_t slot = 0; slot < shape.numbers.size(); ++slot) {
      if (shape.numbers[slot].empty() || event.numbers[slot] == wire::kNotKnown) continue;
      members += fmt::format(R"(,"{}":{})", shape.numbers[slot], event.numbers[slot]);
    }
    std::string_view detail = recording_.texts[event.texts.at(style.detail)];
    if (event.stack != recording::kNoStack) {
      const std::string& site = sites_.At(sites_.IndexOf(event), event.stack).place->name;
      add("site", site);
      if (detail.empty()) detail = site;
    }
    add("detail", detail);
    return members;
  }

  const recording::Recording& recording_;
  TraceFile& file_;
  analysis::EventSites sites_;
  // By process, thread and name.
  std::map<std::tuple<uint32_t, uint32_t, std::string_view>, Lanes> lanes_;
};

}  // namespace

void DrawTimeline(const recording::Recording& recording, const analysis::EventSet& events,
                  TraceFile& file) {
  Painter painter(recording, file);
  for (const TimedEvent& event : recording.events) {
    if (file.failed()) return;
    const std::optional<Style> style = StyleOf(event.kind);
    if (style && events.has(analysis::EventOf(event.kind))) painter.Draw(event, *style);
  }
  if (!events.runtime) return;
  for (const analysis::Timeline& timeline : analysis::SurveyTimelines(recording)) {
    for (const analysis::Counter& counter : timeline.counters) {
      painter.Draw(timeline.process, counter);
    }
  }
}

}  // namespace hotwick::exports
