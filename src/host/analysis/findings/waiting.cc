// What threads wait for.

#include <fmt/core.h>

#include "host/analysis/findings/wording.h"
#include "host/analysis/overview.h"
#include "host/recording/imported.h"

namespace hotwick::analysis::findings {
namespace {

std::string DescribeSite(const EventSite& site) {
  return MethodAndLine(*site.place) + (site.via == nullptr ? "" : " > " + ShortMethod(*site.via));
}

// One thread that waits for others is no cause of their slowness.
bool OnlyJoins(const WallSite& site) {
  return site.threads == 1 && site.state == ThreadState::kWaiting;
}

std::string_view VerbOf(ThreadState state) {
  if (state == ThreadState::kSleeping) return "sleeping";
  if (state == ThreadState::kBlocked) return "blocked on a lock";
  return state == ThreadState::kIo ? "in I/O" : "waiting";
}

// Go's profiles have no threads and no locks, and may have the holders' stacks.
Finding DescribeDelay(const Facts& facts, const WaiterSite& site) {
  const bool holds = recording::HasImportNote(facts.recording, recording::kHoldersNote);
  return {"lock",
          true,
          site.process,
          fmt::format("Threads waited {} {} {}.", Time(site.wait_ns),
                      holds ? "for a lock that was held in" : "in", ShortMethod(*site.place)),
          holds ? "The profile does not say where they waited."
                : "The profile does not say for what: a lock, a channel or the like.",
          LinkTo(Event::kLocks, site.place)};
}

}  // namespace

void FindDeadlock(const Facts& facts, Findings& found) {
  if (!facts.events.locks && !facts.events.lock_holders) return;
  const recording::Recording& recording = facts.recording;
  const std::vector<Deadlock> deadlocks = FindDeadlocks(recording);
  if (deadlocks.empty()) return;
  const Deadlock& ring = deadlocks[0];
  const recording::Thread& first = recording.threads[ring[0]->thread];
  const uint64_t since_ns = std::ranges::max(ring, {}, &recording::TimedEvent::time_ns)->time_ns;
  found.push_back(
      {"deadlock", true, first.process,
       fmt::format("{} threads are deadlocked, since {}.", ring.size(), Offset(facts, since_ns)),
       fmt::format("{} waits for {}, which {} holds while it waits for {}.", ShortText(first.name),
                   ShortType(LockTypeOf(recording, *ring[0])),
                   ShortText(recording.threads[ring[1]->thread].name),
                   ShortType(LockTypeOf(recording, *ring[1]))),
       LinkTo(Event::kLocks)});
}

void FindContention(const Facts& facts, Findings& found) {
  if (!facts.events.locks) return;
  const Locks locks = SurveyLocks(facts.recording);
  const auto site = std::ranges::find_if(locks.waiters, [&](const WaiterSite& waiter) {
    return locks.deadlocks.empty() || waiter.unfinished < waiter.waits;
  });
  if (site == locks.waiters.end() || site->wait_ns < 100 * kMsNs ||
      !Reaches(site->wait_ns, facts.range.length_ns(), 10) ||
      (facts.wall && !Reaches(site->wait_ns, facts.wall->total_ns, 5))) {
    return;
  }
  if (!facts.has_times() && site->type == recording::kUnknownFrame) {
    return found.push_back(DescribeDelay(facts, *site));
  }
  const std::string holder = site->holders.empty()
                                 ? "Its holder was not seen."
                                 : fmt::format("For {} of that, its holder was in {}.",
                                               Share(site->holders[0].wait_ns, site->wait_ns),
                                               DescribeSite(site->holders[0]));
  found.push_back(
      {"lock", true, site->process,
       fmt::format(
           "{} waited {} for {}, in {}.",
           facts.has_times() ? Many(site->threads, "thread", "threads") : "Threads",
           Time(site->wait_ns),
           site->type == recording::kUnknownFrame ? "a lock" : "the lock " + ShortType(site->type),
           ShortMethod(*site->place)),
       holder, LinkTo(Event::kLocks, site->place)});
}

void FindCoreShortage(const Facts& facts, Findings& found) {
  if (!facts.wall) return;
  const Wall& wall = *facts.wall;
  const auto time_of = [&](ThreadState state) {
    return wall.by_state.at(static_cast<size_t>(state));
  };
  const uint64_t runnable_ns = time_of(ThreadState::kRunnable);
  const auto site = std::ranges::find(wall.sites, ThreadState::kRunnable, &WallSite::state);
  if (site == wall.sites.end() || !Reaches(runnable_ns, wall.total_ns, 30) ||
      runnable_ns < kEnoughSamples * facts.recording.settings.interval_ns) {
    return;
  }
  found.push_back({"short-of-cores", false, site->process,
                   fmt::format("Threads with work spend {} of their time waiting for a core.",
                               Share(runnable_ns, wall.total_ns)),
                   fmt::format("They were ready to run for {}, and ran for {}.", Time(runnable_ns),
                               Time(time_of(ThreadState::kRunning))),
                   LinkTo(Event::kWall)});
}

void FindHotWait(const Facts& facts, Findings& found) {
  const auto tells_of_waits = [](const Finding& other) {
    return other.rule == "lock" || other.rule == "deadlock" || other.rule == "pool-starvation";
  };
  if (!facts.wall || std::ranges::any_of(found, tells_of_waits)) return;
  const Wall& wall = *facts.wall;
  const auto site = std::ranges::find_if(wall.sites, [](const WallSite& row) {
    return !WantsCpu(row.state) && row.state != ThreadState::kUnknown && !OnlyJoins(row);
  });
  if (site == wall.sites.end() || !Reaches(site->total_ns, wall.total_ns, 40) ||
      site->total_ns < kEnoughSamples * facts.recording.settings.interval_ns) {
    return;
  }
  // In sums, the threads of one name count as one.
  const std::string threads =
      facts.recording.summed ? "" : " on " + Many(site->threads, "thread", "threads") + ",";
  found.push_back({"hot-wait", false, site->process,
                   fmt::format("Threads with work spend {} of their time {}, in {}.",
                               Share(site->total_ns, wall.total_ns), VerbOf(site->state),
                               ShortMethod(*site->place)),
                   fmt::format("{} of {},{} at {}.", Time(site->total_ns), Time(wall.total_ns),
                               threads, DescribeSite(*site)),
                   LinkTo(Event::kWall, site->place)});
}

}  // namespace hotwick::analysis::findings
