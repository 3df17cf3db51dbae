// A pool starves when all of its threads have a task, those tasks wait rather than run, and others
// queue behind them. A pool whose threads all run is only busy.

#include <fmt/core.h>

#include <array>
#include <map>
#include <set>

#include "host/analysis/findings/slices.h"
#include "host/analysis/findings/wording.h"
#include "host/analysis/lines.h"
#include "host/analysis/short_names.h"
#include "host/recording/imported.h"

namespace hotwick::analysis::findings {
namespace {

using recording::TimedEvent;

enum class Role : uint8_t {
  kNone,
  kOwnPool,      // Its queue is not seen.
  kRuntimePool,  // The counter "pool_queue" is its queue.
  kConsumer,     // A task that waits for work from a queue of its own, so it is not stuck.
};

// By the ends of frames' names.
constexpr auto kRoles = std::to_array<std::pair<std::string_view, Role>>({
    {".ThreadPoolExecutor.runWorker", Role::kOwnPool},
    {".ForkJoinPool.runWorker", Role::kOwnPool},
    {".QueuedThreadPool$Runner.run", Role::kOwnPool},
    {".EnhancedQueueExecutor$ThreadBody.run", Role::kOwnPool},
    {".PortableThreadPool.WorkerThread.WorkerThreadStart", Role::kRuntimePool},
    {"Queue.take", Role::kConsumer},
    {"Deque.takeFirst", Role::kConsumer},
});

std::vector<Role> FindRoles(const recording::Recording& recording) {
  std::vector<Role> frames(recording.frames.size());
  for (size_t index = 0; index < frames.size(); ++index) {
    const std::string_view name = NameWithoutLine(recording.frames[index].name);
    for (const auto& [end, role] : kRoles) {
      if (name.ends_with(end)) frames[index] = role;
    }
  }
  std::vector<Role> stacks;
  stacks.reserve(recording.stacks.size());
  for (const auto [parent, frame] : recording.stacks) {
    const Role caller = parent == recording::kNoStack ? Role::kNone : stacks[parent];
    stacks.push_back(frames[frame] == Role::kConsumer && caller == Role::kNone
                         ? Role::kNone
                         : std::max(caller, frames[frame]));
  }
  return stacks;
}

struct Pool {
  struct Times {
    uint64_t free_ns = 0;
    uint64_t running_ns = 0;
    uint64_t stuck_ns = 0;
  };

  uint32_t process = 0;
  std::string name;
  bool has_counter = false;
  std::set<uint32_t> threads;
  std::vector<Times> slices;
  std::vector<const TimedEvent*> waits;

  void Add(const Slices& steps, const TimedEvent& event, uint64_t Times::*sum) {
    const uint64_t end_ns = event.time_ns + event.duration_ns;
    for (size_t slice = steps.At(event.time_ns); slice <= steps.At(end_ns); ++slice) {
      const TimeRange span = steps.Span(slice, slice);
      const uint64_t from_ns = std::max(span.from_ns, event.time_ns);
      slices[slice].*sum += std::max(std::min(span.to_ns, end_ns), from_ns) - from_ns;
    }
  }
};

std::vector<Pool> SurveyPools(const recording::Recording& recording, const Slices& slices) {
  constexpr size_t kMostPools = 256;
  const std::vector<Role> roles = FindRoles(recording);
  const IdleStacks idle_stacks(recording);
  std::vector<Pool> pools;
  std::map<std::pair<uint32_t, std::string>, size_t> by_name;
  std::map<uint32_t, size_t> by_thread;
  for (const TimedEvent& event : recording.events) {
    if (event.kind != recording::EventKind::kWall || roles[event.stack] == Role::kNone) continue;
    const auto [known, is_new] = by_thread.try_emplace(event.thread);
    if (is_new) {
      const recording::Thread& thread = recording.threads[event.thread];
      const std::string name = PoolOf(thread.name);
      known->second = by_name.try_emplace({thread.process, name}, by_name.size()).first->second;
      if (known->second == pools.size() && pools.size() < kMostPools) {
        const bool common = name.starts_with("ForkJoinPool.commonPool");
        pools.push_back({thread.process, name, common || roles[event.stack] == Role::kRuntimePool});
        pools.back().slices.resize(slices.size());
      }
    }
    if (known->second >= pools.size()) continue;
    Pool& pool = pools[known->second];
    pool.threads.insert(event.thread);
    const bool free = idle_stacks.IsIdle(event) || roles[event.stack] == Role::kConsumer;
    // A thread whose state is not known may well be running.
    const ThreadState state = StateOf(recording, event);
    const bool runs = WantsCpu(state) || state == ThreadState::kUnknown;
    if (!free && !runs) pool.waits.push_back(&event);
    pool.Add(slices, event,
             free   ? &Pool::Times::free_ns
             : runs ? &Pool::Times::running_ns
                    : &Pool::Times::stuck_ns);
  }
  return pools;
}

// For each slice, the reading that holds at its end; a rate's is the one after.
std::vector<uint64_t> ReadAt(const Slices& slices, const Counter& counter) {
  std::vector<uint64_t> values(slices.size());
  for (size_t slice = 0; slice < values.size(); ++slice) {
    auto next = std::ranges::lower_bound(counter.readings, slices.Span(slice, slice).to_ns, {},
                                         &Reading::time_ns);
    if (!counter.is_rate && next == counter.readings.begin()) continue;
    if (!counter.is_rate || next == counter.readings.end()) --next;
    values[slice] = next->value;
  }
  return values;
}

struct Starved {
  uint64_t time_ns = 0;
  TimeRange range{UINT64_MAX, 0};
  uint64_t longest_queue = 0;

  void Add(TimeRange span, uint64_t queue) {
    time_ns += span.length_ns();
    range = {std::min(range.from_ns, span.from_ns), span.to_ns};
    longest_queue = std::max(longest_queue, queue);
  }
  bool Matters(const Facts& facts) const {
    return time_ns >= kSecondNs && Reaches(time_ns, facts.range.length_ns(), 10);
  }
};

// The commonest site of the waits in `range`, and its share of them.
std::pair<EventSite, std::string> FindWhereStuck(const Facts& facts, const Pool& pool,
                                                 TimeRange range) {
  EventSites sites(facts.recording);
  Tally<uint32_t> times;
  uint64_t total = 0;
  for (const TimedEvent* wait : pool.waits) {
    if (wait->time_ns > range.to_ns || wait->time_ns + wait->duration_ns < range.from_ns) continue;
    times.Add(sites.IndexOf(*wait), wait->weight);
    total += wait->weight;
  }
  return {sites.At(times.Heaviest(), 0), Share(times.sums().at(times.Heaviest()), total)};
}

const Counter* FindCounter(const Facts& facts, uint32_t process, std::string_view name) {
  const Timeline* timeline = RowOf(facts.timelines, process);
  return timeline != nullptr ? timeline->FindCounter(name) : nullptr;
}

std::optional<Finding> CheckThreads(const Facts& facts, const Slices& slices, const Pool& pool) {
  const Counter* counter =
      pool.has_counter ? FindCounter(facts, pool.process, "pool_queue") : nullptr;
  if (counter == nullptr && pool.threads.size() < 2) return {};
  const auto queue = counter != nullptr ? ReadAt(slices, *counter) : std::vector<uint64_t>();
  // JFR lacks short waits and those that outlast it, so a thread that is not seen may be free.
  const bool may_hide_threads = recording::IsImported(facts.recording);
  Starved starved;
  for (size_t slice = 0; slice < slices.size(); ++slice) {
    const auto [free_ns, running_ns, stuck_ns] = pool.slices[slice];
    const uint64_t all_ns = free_ns + running_ns + stuck_ns;
    if (may_hide_threads && !Reaches(all_ns / pool.threads.size(), slices.step_ns(), 90)) continue;
    // With tasks in the queue, a thread that looks free is one that the pool may not use.
    const bool full = queue.empty() ? !Reaches(free_ns, all_ns, 2) : queue[slice] != 0;
    if (full && Reaches(stuck_ns, stuck_ns + running_ns, 75)) {
      starved.Add(slices.Span(slice, slice), queue.empty() ? 0 : queue[slice]);
    }
  }
  if (!starved.Matters(facts)) return {};
  const auto [site, share] = FindWhereStuck(facts, pool, starved.range);
  const std::string name = ShortText(pool.name);
  Finding finding{
      "pool-starvation",
      true,
      pool.process,
      queue.empty()
          ? fmt::format("The pool {} may be starved: for {}, none of its {} threads was free.",
                        name, Time(starved.time_ns), pool.threads.size())
          : fmt::format("The pool {} is starved: for {}, up to {} queued.", name,
                        Time(starved.time_ns), Many(starved.longest_queue, "task", "tasks")),
      fmt::format("Its threads wait instead of running, {} of that in {}.{}", share,
                  MethodAndLine(*site.place), queue.empty() ? " Its queue is not seen." : ""),
      LinkTo(Event::kWall, site.place)};
  finding.link.range = PartOf(facts, starved.range);
  return finding;
}

// Without the threads' states, a queue beside an idle CPU has to tell.
std::optional<Finding> CheckCounters(const Facts& facts, const Slices& slices, uint32_t process) {
  constexpr uint64_t kIdleNsPerSecond = kSecondNs / 10;
  const Counter* queue_counter = FindCounter(facts, process, "pool_queue");
  const Counter* cpu_counter = FindCounter(facts, process, "cpu_ns");
  if (queue_counter == nullptr || cpu_counter == nullptr) return {};
  const std::vector<uint64_t> queue = ReadAt(slices, *queue_counter);
  const std::vector<uint64_t> cpu = ReadAt(slices, *cpu_counter);
  Starved starved;
  for (size_t slice = 0; slice < slices.size(); ++slice) {
    if (queue[slice] != 0 && cpu[slice] < kIdleNsPerSecond) {
      starved.Add(slices.Span(slice, slice), queue[slice]);
    }
  }
  if (!starved.Matters(facts)) return {};
  return Finding{"pool-starvation",
                 true,
                 process,
                 fmt::format("The runtime's thread pool is starved: for {}, up to {} queued.",
                             Time(starved.time_ns), Many(starved.longest_queue, "task", "tasks")),
                 "The process used under a tenth of a core meanwhile, so the pool's threads wait. "
                 "-e wall shows where.",
                 {Event::kRuntime, "", PartOf(facts, starved.range)}};
}

}  // namespace

void FindStarvation(const Facts& facts, Findings& found) {
  constexpr size_t kMostFindings = 2;
  if (!facts.has_times()) return;
  const Slices slices(facts.range, 250 * kMsNs);
  const size_t before = found.size();
  const auto add = [&](std::optional<Finding> finding) {
    if (finding && found.size() < before + kMostFindings) found.push_back(std::move(*finding));
  };
  // A filter may have taken away the threads or the stacks that were free.
  if (facts.events.wall && !facts.is_partial()) {
    for (const Pool& pool : SurveyPools(facts.recording, slices))
      add(CheckThreads(facts, slices, pool));
  } else if (facts.events.runtime && std::ranges::count(found, "throttling", &Finding::rule) == 0) {
    for (const Timeline& timeline : facts.timelines)
      add(CheckCounters(facts, slices, timeline.process));
  }
}

}  // namespace hotwick::analysis::findings
