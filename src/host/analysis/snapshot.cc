#include "host/analysis/snapshot.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <tuple>

#include "host/analysis/places.h"
#include "host/analysis/waits.h"
#include "host/os/paths.h"
#include "wire/virtual_tids.h"

namespace hotwick::analysis {
namespace {

using recording::EventKind;
using recording::Frame;
using recording::FrameKind;
using recording::Recording;
using recording::TimedEvent;

bool IsPlumbing(const Frame* frame) {
  const std::string_view path = frame->module;
  const std::string_view file = os::FileName(path);
  const auto starts = [&](std::string_view start) { return file.starts_with(start); };
  return frame->kind == FrameKind::kRuntime || frame->kind == FrameKind::kKernel ||
         std::ranges::any_of(std::array{"libc.so", "libc-", "libpthread", "ld-musl"}, starts);
}

// `with_leaf` keeps all that the innermost managed frame calls.
std::vector<const Frame*> TellingFrames(const Recording& recording, uint32_t stack,
                                        bool with_leaf) {
  std::vector<const Frame*> frames;
  for (; stack != recording::kNoStack; stack = recording.stacks[stack].parent) {
    const Frame* frame = &recording.frames[recording.stacks[stack].frame];
    // Of a run of offsets in one file, the outermost says as much as all.
    const bool in_run = !frames.empty() && frame->unnamed && frames.back()->unnamed &&
                        frame->module == frames.back()->module;
    if (in_run) frames.pop_back();
    frames.push_back(frame);
  }
  const auto managed = [](const Frame* frame) { return frame->kind == FrameKind::kManaged; };
  if (std::ranges::none_of(frames, managed)) return frames;
  while (!managed(frames.back()) && frames.back()->kind != FrameKind::kMarker) frames.pop_back();
  const auto from = with_leaf ? std::ranges::find_if(frames, managed) : frames.begin();
  frames.erase(std::remove_if(from, frames.end(), IsPlumbing), frames.end());
  return frames;
}

bool PassesThrough(const Recording& recording, uint32_t stack, const std::set<uint32_t>& callers) {
  while (stack != recording::kNoStack && !callers.contains(stack)) {
    stack = recording.stacks[stack].parent;
  }
  return stack != recording::kNoStack;
}

// Not with a lone marker, as "[unsampled]", nor in the kernel from an unknown caller.
bool HasStack(const Recording& recording, const TimedEvent& event) {
  const auto kind_of = [&](uint32_t stack) {
    return recording.frames[recording.stacks[stack].frame].kind;
  };
  const uint32_t caller = recording.stacks[event.stack].parent;
  if (kind_of(event.stack) == FrameKind::kKernel) {
    return caller != recording::kNoStack && kind_of(caller) != FrameKind::kMarker;
  }
  return caller != recording::kNoStack || kind_of(event.stack) != FrameKind::kMarker;
}

// Time in the queue for a core only borrows its stack. And a thread that is briefly blocked, but
// for no lock, may have been stopped by the look itself.
bool IsPassing(const Recording& recording, const TimedEvent& wall) {
  constexpr uint64_t kBriefNs = 100'000'000;
  const ThreadState state = StateOf(recording, wall);
  return state == ThreadState::kRunnable ||
         (state == ThreadState::kBlocked && wall.duration_ns < kBriefNs);
}

auto RankOf(const ThreadGroup& group) {
  // By ThreadState.
  constexpr std::array<int, kThreadStates> kOrder = {1, 2, 0, 4, 5, 3, 6};
  return std::tuple(!group.deadlocked, group.holds.empty(), group.idle,
                    kOrder.at(static_cast<size_t>(group.state)), ~group.count);
}

class Grouper {
 public:
  explicit Grouper(const Recording& recording) : recording_(recording), idle_(recording) {
    for (const TimedEvent& event : recording.events) {
      if (event.kind == EventKind::kWall) walls_[event.thread].push_back(&event);
      if (event.kind == EventKind::kLockHolder) locks_[event.numbers[0]].holds.push_back(&event);
      if (!IsUnfinished(event)) continue;
      waits_.push_back(&event);
      locks_[event.numbers[0]].waits.push_back(&event);
    }
    for (auto& [id, lock] : locks_) {
      lock.holder = FindHolder(lock);
      if (!lock.holder) continue;
      holds_[*lock.holder].push_back(
          {LockTypeOf(recording, *lock.waits[0]), id, lock.waits.size()});
    }
    for (const Deadlock& ring : FindDeadlocks(recording)) {
      for (const TimedEvent* wait : ring) deadlocked_.insert(wait->thread);
    }
  }

  std::vector<ThreadGroup> Finish() {
    for (const TimedEvent* wait : waits_) {
      if (recording_.threads[wait->thread].tid == 0) continue;
      const auto walls = walls_.extract(wait->thread);
      if (walls && !HasStack(recording_, *wait) && !deadlocked_.contains(wait->thread)) {
        AddWall(LastSeen(wait->thread, walls.mapped()), 1);  // It has just got its lock.
      } else {
        Add(wait->thread,
            {.count = 1, .state = ThreadState::kBlocked, .stack = wait->stack, .wait = wait});
      }
    }
    for (const auto& [thread, events] : walls_) {
      if (recording_.threads[thread].tid != 0) {
        AddWall(LastSeen(thread, events), 1);
      } else if (recording_.threads[thread].name == recording::kVirtualThreadsName) {
        AddVirtual(events);
      }
    }
    std::vector<ThreadGroup> groups;
    const auto tid_of = [&](uint32_t thread) { return recording_.threads[thread].tid; };
    for (auto& [key, group] : groups_) {
      std::ranges::sort(group.threads, {}, tid_of);
      group.threads.erase(std::unique(group.threads.begin(), group.threads.end()),
                          group.threads.end());
      groups.push_back(std::move(group));
    }
    std::ranges::sort(groups, {}, [&](const ThreadGroup& group) {
      return std::tuple(RankOf(group), tid_of(group.threads[0]), group.stack);
    });
    return groups;
  }

 private:
  using Events = std::vector<const TimedEvent*>;  // In time order.
  using Lines = std::vector<std::pair<std::string_view, uint32_t>>;
  // With the lock that is waited for, and the thread itself if it holds one.
  using Key = std::tuple<ThreadState, Lines, bool, uint64_t, uint64_t>;

  struct Lock {
    Events waits;  // Those that are open.
    Events holds;
    std::optional<uint32_t> holder;
  };

  // The waits are read one after the other, so a busy lock's name several holders, some of which
  // wait for it again by then. Its holder is then the last other thread that was seen with it.
  std::optional<uint32_t> FindHolder(const Lock& lock) const {
    std::set<uint32_t> waiters;
    std::set<uint64_t> named;
    for (const TimedEvent* wait : lock.waits) {
      waiters.insert(wait->thread);
      if (wait->numbers[1] != wire::kNotKnown) named.insert(wait->numbers[1]);
    }
    if (named.empty()) return std::nullopt;
    const auto& threads = recording_.threads;
    const auto first = static_cast<uint32_t>(
        std::ranges::find(threads, *named.begin(), &recording::Thread::tid) - threads.begin());
    if (named.size() == 1 && first < threads.size() && !waiters.contains(first)) return first;
    const auto last = std::find_if(lock.holds.rbegin(), lock.holds.rend(), [&](const auto* hold) {
      return threads[hold->thread].tid != 0 && !waiters.contains(hold->thread);
    });
    return last != lock.holds.rend() ? std::optional((*last)->thread) : std::nullopt;
  }

  // A holder may have moved between the looks at it and at its lock.
  const TimedEvent& LastSeen(uint32_t thread, const Events& events) {
    std::set<uint32_t> with_lock;
    for (const WantedLock& wanted : holds_[thread]) {
      for (const TimedEvent* hold : locks_.at(wanted.lock).holds) {
        if (hold->thread == thread) with_lock.insert(hold->stack);
      }
    }
    return *std::ranges::max(events, {}, [&](const TimedEvent* event) {
      return std::tuple(PassesThrough(recording_, event->stack, with_lock),
                        HasStack(recording_, *event), !IsPassing(recording_, *event),
                        event->time_ns);
    });
  }

  // Each look at the parked virtual threads gives an event for each of their stacks.
  void AddVirtual(const Events& events) {
    std::multiset<uint32_t> listed;  // The stacks of those that have been added by name.
    for (const TimedEvent* wait : waits_) {
      if (wire::IsVirtualTid(recording_.threads[wait->thread].tid)) listed.insert(wait->stack);
    }
    for (const TimedEvent* event : events) {
      if (event->time_ns != events.back()->time_ns) continue;
      const uint64_t time_ns = event->weight * recording_.settings.interval_ns;
      const uint64_t duration_ns = std::max<uint64_t>(event->duration_ns, 1);
      const uint64_t count = std::max<uint64_t>((time_ns + duration_ns / 2) / duration_ns, 1);
      const uint64_t named = listed.erase(event->stack);
      if (count > named) AddWall(*event, count - named, VirtualWaitAt(*event));
    }
  }

  // Virtual threads have no ids, so their waits are found by the line. Null unless all that wait
  // there want one lock.
  const TimedEvent* VirtualWaitAt(const TimedEvent& wall) const {
    const Frame* place = FindCaller(recording_, wall.stack).frame;
    if (place == nullptr || StateOf(recording_, wall) != ThreadState::kBlocked) return nullptr;
    const TimedEvent* found = nullptr;
    for (const TimedEvent* wait : waits_) {
      if (wait->thread != wall.thread) continue;
      const Frame* other = FindCaller(recording_, wait->stack).frame;
      if (other == nullptr || other->name != place->name || other->line != place->line) continue;
      if (found != nullptr && found->numbers[0] != wait->numbers[0]) return nullptr;
      found = wait;
    }
    return found;
  }

  void AddWall(const TimedEvent& event, uint64_t count, const TimedEvent* wait = nullptr) {
    Add(event.thread, {.count = count,
                       .state = StateOf(recording_, event),
                       .system_call = recording_.texts[event.texts[1]],
                       .stack = event.stack,
                       .wait = wait,
                       .idle = idle_.IsIdle(event)});
  }

  void Add(uint32_t thread, ThreadGroup one) {
    const uint64_t tid = recording_.threads[thread].tid;
    one.holds = holds_[thread];
    if (one.wait != nullptr) one.holder = locks_.at(one.wait->numbers[0]).holder;
    one.idle = one.idle && one.holds.empty();
    one.deadlocked = deadlocked_.contains(thread);
    const bool unexplained = one.state == ThreadState::kBlocked && one.wait == nullptr;
    one.frames =
        TellingFrames(recording_, one.stack, one.state == ThreadState::kRunning || unexplained);
    Lines lines;
    for (const Frame* frame : one.frames) lines.emplace_back(frame->name, frame->line);
    const Key key{one.state, std::move(lines), tid == 0,
                  one.wait != nullptr ? one.wait->numbers[0] : 0, one.holds.empty() ? 0 : tid};
    const auto [entry, added] = groups_.try_emplace(key, one);
    if (!added) entry->second.count += one.count;
    entry->second.threads.push_back(thread);
  }

  const Recording& recording_;
  IdleStacks idle_;
  std::map<uint32_t, Events> walls_;  // By thread, as is the next.
  std::map<uint32_t, std::vector<WantedLock>> holds_;
  Events waits_;
  std::map<uint64_t, Lock> locks_;
  std::set<uint32_t> deadlocked_;
  std::map<Key, ThreadGroup> groups_;
};

}  // namespace

std::vector<ThreadGroup> GroupThreads(const Recording& recording) {
  return Grouper(recording).Finish();
}

}  // namespace hotwick::analysis
