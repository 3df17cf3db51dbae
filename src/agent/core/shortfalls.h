#pragma once

// Tells the user of a table that has filled up, from code that cannot write to the ring.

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
};

// From any thread. It neither blocks nor locks.
void ReportShortfall(Shortfall shortfall);

// The walker's side, for one session.
class ShortfallNotes {
 public:
  ShortfallNotes() = default;
  ShortfallNotes(const ShortfallNotes&) = delete;
  ShortfallNotes& operator=(const ShortfallNotes&) = delete;
  ~ShortfallNotes();

  // With the ring's lock. A note that finds no room is written by a later call.
  void Write(Names& names);

 private:
  uint32_t reported_ = 0;
};

}  // namespace hotwick::agent
