#pragma once

// What a session has had to leave out, from code that cannot write to the ring: in a callback, or
// while the program is stopped. The walker turns these into notes.

#include <cstdint>

#include "agent/core/names.h"

namespace hotwick::agent {

enum class Shortfall : uint8_t {
  kTimers,
  kThreads,
  kLibraries,
  kNamedCode,
  kHeldStacks,
  kLockWaits,
  kCodeLines,
  kLateEvents,
  kThreadNames,
  kKeptNames,
  kCatchers,
  kHeapPaths,
  kCodeMap,
  kTrackedClasses,
  kTrackedCode,
  kTrackedThreads,
};

// From any thread. It neither blocks nor locks.
void ReportShortfall(Shortfall shortfall);
bool IsReported(Shortfall shortfall);
// With the ring's lock. A note that finds no room is written by a later call.
void NoteShortfalls(Names& names);
void ForgetShortfalls();

}  // namespace hotwick::agent
