#pragma once

// The last seconds of a recording, and what they add up to.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "host/analysis/events.h"
#include "host/analysis/filter.h"
#include "host/analysis/losses.h"
#include "host/recording/recording.h"

namespace hotwick::cli::top {

using analysis::Event;

// Those that have stacks, and need no more of the past than a window holds.
inline constexpr std::array kShownEvents = {Event::kCpu,   Event::kWall,        Event::kAlloc,
                                            Event::kLocks, Event::kLockHolders, Event::kExceptions};

struct Window {
  recording::Recording recording;
  uint64_t since_ns = 0;  // Unix. It is not whole before this.
  uint64_t length_ns = 0;

  bool Holds(Event event) const;
};

// A method or a thread.
struct Row {
  uint32_t pid = 0;
  uint32_t tid = 0;  // Of a thread, unless its time belongs to no one thread.
  std::string name;
  recording::FrameKind kind = recording::FrameKind::kManaged;
  uint64_t self = 0;
  uint64_t total = 0;
  std::string hottest;  // A thread's method.

  // In any two windows. A thread may be renamed.
  bool Is(const Row& other) const {
    return pid == other.pid && tid == other.tid && (tid != 0 || name == other.name);
  }
};

// In place of the caller of a stack's first frame.
inline constexpr std::string_view kNoCaller = "[no caller]";

struct Query {
  Event event = Event::kCpu;
  std::optional<Row> thread;
  // A method, then one of its callers, and so on. The rows are then the callers of the last.
  std::vector<Row> callees;
  bool own_code = false;  // Stacks end at the program's innermost method, if they have one.
  bool idle = false;      // Wall time that only waits for work counts too.
};

// Weights are the event's own: intervals, bytes, nanoseconds or a count.
struct Summary {
  Event event = Event::kCpu;
  analysis::TimeRange range;
  uint64_t interval_ns = 0;
  std::vector<recording::Process> processes;

  // These are of all threads.
  std::vector<Row> threads;  // The heaviest first.
  uint64_t threads_total = 0;
  uint64_t idle = 0;  // Left out.

  // These are of the chosen thread, if there is one.
  std::vector<Row> methods;  // By self, and then by total.
  uint64_t total = 0;
  uint64_t draws = 0;  // Samples that were taken, whatever their weights.
  bool too_few_samples = false;
  analysis::Losses losses;
};

// A wait's innermost frames are the same for all waits, so it is better told by the program's.
inline bool IsWait(Event event) {
  return event == Event::kWall || event == Event::kLocks || event == Event::kLockHolders;
}

Summary Summarize(const Window& window, const Query& query);

}  // namespace hotwick::cli::top
