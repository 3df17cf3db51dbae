#pragma once

// Call trees, losses and most exports read a recording's `samples`. They serve the other events
// too, once those are made into samples whose weights are bytes, nanoseconds or counts.

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "host/recording/recording.h"

namespace hotwick::analysis {

enum class Event : uint8_t {
  kCpu,
  kAlloc,
  kLive,
  kWall,
  kLocks,
  kLockHolders,
  kExceptions,
  kRuntime,
  kProbe,
  kCrash  // With running out of memory, and saves. Any recording may have these.
};

// As -e spells it.
std::string_view NameOf(Event event);
std::optional<Event> EventNamed(std::string_view name);

inline bool IsOfHeap(Event event) { return event == Event::kAlloc || event == Event::kLive; }

// The event under which a kind is shown.
Event EventOf(recording::EventKind kind);

// Whether it has a stack, and a weight that adds up.
inline bool IsSample(const recording::TimedEvent& event) {
  return wire::AlwaysHasStack(event.kind) ||
         (event.kind == recording::EventKind::kHit && event.stack != recording::kNoStack);
}

// In the order of the enum, and without kCrash.
std::vector<Event> RecordedEvents(const recording::Settings& settings);

// Which events a view of several shows.
struct EventSet {
  bool cpu = false;
  bool alloc = false;
  bool live = false;
  bool wall = false;
  bool locks = false;
  bool lock_holders = false;
  bool exceptions = false;
  bool runtime = false;
  bool probe = false;
  bool crash = false;

  bool has(Event event) const;
  bool heap() const { return alloc || live; }
  bool timed() const { return wall || locks || lock_holders || exceptions || runtime || probe; }
};

// All that were recorded, and kCrash, if none is wanted.
EventSet ChooseEvents(const recording::Settings& settings, const std::vector<Event>& wanted);

// For a view of one event, when none is asked for: the CPU, or else live objects, or else the
// first that was recorded.
Event DefaultEvent(const recording::Settings& settings);

// For kAlloc or kLive.
std::vector<recording::CpuSample> HeapSamples(const recording::Recording& recording, Event event);
// For the events after those.
std::vector<recording::CpuSample> TimedSamples(const recording::Recording& recording, Event event);

// Replaces the CPU's samples with those of `event`; kRuntime has none. With kCpu it does nothing.
void Project(Event event, recording::Recording& recording);

}  // namespace hotwick::analysis
