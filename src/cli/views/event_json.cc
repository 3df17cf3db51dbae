#include "cli/views/event_json.h"

#include <fmt/core.h>

#include "cli/views/json_parts.h"
#include "host/analysis/probes.h"
#include "host/analysis/throws.h"
#include "host/analysis/timeline.h"
#include "host/analysis/waits.h"
#include "host/os/text.h"

namespace hotwick::cli {
namespace {

using analysis::Event;
using os::JsonString;

std::string SpellStates(const analysis::StateTimes& times) {
  return Join(times, [&](const uint64_t& time_ns) {
    const auto state = static_cast<analysis::ThreadState>(&time_ns - times.data());
    return fmt::format(R"("{}":{})", NameOf(state), time_ns);
  });
}

std::string SpellCounted(const analysis::Counted& row) {
  return fmt::format(R"({{"name":{},"count":{}}})", JsonString(row.name), row.count);
}

std::string SpellWaits(const analysis::Waits& waits) {
  return fmt::format(
      R"("wait_ns":{},"waits":{},"samples":{},"longest_ns":{},"unfinished":{},"threads":{},)"
      R"("locks":{})",
      waits.wait_ns, waits.waits, waits.samples, waits.longest_ns, waits.unfinished, waits.threads,
      waits.locks);
}

std::string SpellSpans(const analysis::Spans& spans) {
  return fmt::format(
      R"("count":{},"duration_ns":{},"pause_ns":{},"longest_pause_ns":{},"bytes":{})", spans.count,
      spans.duration_ns, spans.pause_ns, spans.longest_pause_ns, spans.bytes);
}

std::string SpellGroups(const analysis::SpanGroups& all) {
  const auto spell = [](const analysis::SpanGroup& group) {
    return fmt::format(R"({{"name":{},"cause":{},{}}})", JsonString(group.name),
                       JsonString(group.cause), SpellSpans(group));
  };
  return fmt::format(R"({{{},"groups":[{}]}})", SpellSpans(all), Join(all.groups, spell));
}

std::string SpellCounter(const analysis::Counter& counter) {
  return fmt::format(R"({}:{{"least":{},"mean":{},"most":{}{}}})", JsonString(counter.name),
                     counter.least, counter.mean, counter.most,
                     counter.is_rate ? fmt::format(R"(,"total":{})", counter.total) : "");
}

class Speller {
 public:
  Speller(const EventView& view, size_t row_limit)
      : view_(view), recording_(view.recording), limit_(row_limit) {}

  std::string Wall() const {
    const analysis::Wall wall = analysis::SurveyWall(recording_, view_.idle);
    const auto site = [&](const analysis::WallSite& row) {
      return fmt::format(R"({{"state":"{}","system_call":{},"wall_ns":{},"threads":{},{}}})",
                         NameOf(row.state), JsonString(row.system_call), row.total_ns, row.threads,
                         Site(row));
    };
    const auto thread = [&](const analysis::WallThread& row) {
      const recording::Thread& owner = recording_.threads[row.index];
      return fmt::format(
          R"({{"pid":{},"tid":{},"name":{},"wall_ns":{},"idle_ns":{},"states":{{{}}}}})",
          view_.Pid(owner.process), owner.tid, JsonString(owner.name), row.total_ns, row.idle_ns,
          SpellStates(row.by_state));
    };
    return fmt::format(
        R"({{"interval_ns":{},"wall_ns":{},"idle_ns":{},"states":{{{}}},"sites":[{}],)"
        R"("threads":[{}],{}}})",
        recording_.settings.interval_ns, wall.total_ns, wall.idle_ns, SpellStates(wall.by_state),
        Join(wall.sites, site, limit_), Join(wall.threads, thread, limit_), Lost(Event::kWall));
  }

  std::string Locks(const analysis::Locks& locks) const {
    constexpr size_t kHoldersOfSite = 10;
    const auto type = [](const analysis::LockType& row) {
      return fmt::format(R"({{"type":{},{}}})", JsonString(row.type), SpellWaits(row));
    };
    const auto site = [&](const analysis::WaiterSite& row) {
      return fmt::format(R"({{"type":{},{},{},"holders":[{}]}})", JsonString(row.type),
                         SpellWaits(row), Site(row), HolderSites(row.holders, kHoldersOfSite));
    };
    return fmt::format(R"({{{},"deadlocks":{},"types":[{}],"sites":[{}],{}}})", SpellWaits(locks),
                       SpellDeadlocks(recording_), Join(locks.types, type, limit_),
                       Join(locks.waiters, site, limit_), Lost(Event::kLocks));
  }

  std::string Holders(const analysis::Locks& locks) const {
    return fmt::format(R"({{"wait_ns":{},"sites":[{}],{}}})", locks.held_ns,
                       HolderSites(locks.holders, limit_), Lost(Event::kLockHolders));
  }

  std::string Throws() const {
    const analysis::Throws throws = analysis::SurveyThrows(recording_);
    const auto type = [](const analysis::Counted& row) {
      return fmt::format(R"({{"type":{},"count":{}}})", JsonString(row.name), row.count);
    };
    const auto message = [](const analysis::Counted& row) {
      return fmt::format(R"({{"text":{},"count":{}}})", JsonString(row.name), row.count);
    };
    const auto site = [&](const analysis::ThrowSite& row) {
      return fmt::format(R"({{"type":{},"count":{},{},"messages":[{}],"caught_in":[{}]}})",
                         JsonString(row.type), row.count, Site(row),
                         Join(row.messages, message, limit_),
                         Join(row.catchers, SpellCounted, limit_));
    };
    return fmt::format(R"({{"count":{},"samples":{},"types":[{}],"sites":[{}],{}}})", throws.count,
                       throws.samples, Join(throws.types, type, limit_),
                       Join(throws.sites, site, limit_), Lost(Event::kExceptions));
  }

  std::string Timeline(const analysis::Timeline& timeline) const {
    const auto count = [&](const wire::EventShape& shape) {
      return fmt::format(R"("{}":{})", shape.type,
                         timeline.counts.at(&shape - wire::kEventShapes.data()));
    };
    const auto exhausted = [&](const recording::TimedEvent* event) {
      return fmt::format(R"({{"time_ns":{},"name":{},"message":{}}})", event->time_ns,
                         JsonString(recording_.texts[event->texts[0]]),
                         JsonString(recording_.texts[event->texts[1]]));
    };
    const auto kinds = std::span(wire::kEventShapes)
                           .first(static_cast<size_t>(wire::EventKind::kHit))
                           .subspan(static_cast<size_t>(wire::EventKind::kGc));
    return fmt::format(
        R"({{"pid":{},"collections":{},"pauses":{},"compilations":{},"counts":{{{}}},)"
        R"("counters":{{{}}},"exhausted":[{}],"lost":[{}]}})",
        view_.Pid(timeline.process), SpellGroups(timeline.collections),
        SpellGroups(timeline.pauses), SpellGroups(timeline.compilations), Join(kinds, count),
        Join(timeline.counters, SpellCounter), Join(timeline.exhausted, exhausted, limit_),
        Join(timeline.lost, SpellCounted));
  }

  std::string Probe() const {
    std::vector<std::string> summaries;
    for (const recording::TimedEvent& event : recording_.events) {
      if (event.kind != recording::EventKind::kSummary) continue;
      summaries.push_back(fmt::format(R"({{"method":{},"calls":{},"errors":{}{},"pid":{}}})",
                                      JsonString(recording_.texts[event.texts[0]]),
                                      event.numbers[0], event.numbers[1],
                                      analysis::DetailsAsMembers(recording_.texts[event.texts[1]]),
                                      view_.Pid(recording_.threads[event.thread].process)));
    }
    return fmt::format(R"({{"hits":{},"summaries":[{}],{}}})",
                       analysis::TimedSamples(recording_, Event::kProbe).size(),
                       Join(summaries, std::identity(), limit_), Lost(Event::kProbe));
  }

 private:
  std::string Site(const analysis::EventSite& site) const {
    return fmt::format(R"("pid":{},"site":{},"stack":{})", view_.Pid(site.process),
                       SpellPlace(site.place, site.via), SpellStack(recording_, site.stack));
  }

  std::string HolderSites(const std::vector<analysis::HolderSite>& sites, size_t limit) const {
    const auto spell = [&](const analysis::HolderSite& row) {
      return fmt::format(R"({{"type":{},"wait_ns":{},{}}})", JsonString(row.type), row.wait_ns,
                         Site(row));
    };
    return Join(sites, spell, limit);
  }

  std::string Lost(Event event) const {
    return R"("lost":)" + SpellLosses(analysis::CountLostEvents(recording_, event));
  }

  const EventView& view_;
  const recording::Recording& recording_;
  size_t limit_;
};

}  // namespace

std::string SpellNumber(uint64_t number) {
  return number == wire::kNotKnown ? "null" : std::to_string(number);
}

std::string SpellStack(const recording::Recording& recording, uint32_t stack) {
  std::vector<uint32_t> frames;
  recording::ListFrames(recording, stack, frames);
  const auto name = [&](uint32_t frame) { return JsonString(recording.frames[frame].name); };
  return "[" + Join(frames, name) + "]";
}

std::string SpellDeadlocks(const recording::Recording& recording) {
  const auto wait = [&](const recording::TimedEvent* event) {
    const recording::Thread& thread = recording.threads[event->thread];
    return fmt::format(R"({{"pid":{},"tid":{},"name":{},"type":{},"holder":{},"stack":{}}})",
                       recording.processes[thread.process].pid, thread.tid, JsonString(thread.name),
                       JsonString(analysis::LockTypeOf(recording, *event)), event->numbers[1],
                       SpellStack(recording, event->stack));
  };
  const auto ring = [&](const analysis::Deadlock& waits) { return "[" + Join(waits, wait) + "]"; };
  return "[" + Join(analysis::FindDeadlocks(recording), ring) + "]";
}

std::string SpellEvents(const EventView& view, analysis::EventSet events, size_t row_limit) {
  const Speller speller(view, row_limit);
  std::string members;
  if (events.wall) members += R"(,"wall":)" + speller.Wall();
  if (events.locks || events.lock_holders) {
    const analysis::Locks locks = analysis::SurveyLocks(view.recording);
    if (events.locks) members += R"(,"locks":)" + speller.Locks(locks);
    if (events.lock_holders) members += R"(,"lock_holders":)" + speller.Holders(locks);
  }
  if (events.exceptions) members += R"(,"exceptions":)" + speller.Throws();
  if (events.probe) members += R"(,"probe":)" + speller.Probe();
  if (events.runtime) {
    const auto spell = [&](const analysis::Timeline& row) { return speller.Timeline(row); };
    members += R"(,"runtime":[)" + Join(analysis::SurveyTimelines(view.recording), spell) + "]";
  }
  return members;
}

}  // namespace hotwick::cli
