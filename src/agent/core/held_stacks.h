#pragma once

// For an event that is seen to be over only when its thread has moved on: the walker keeps a stack
// that was taken earlier, and the name that came with it.

#include <cstdint>

#include "agent/core/event_watcher.h"
#include "agent/core/task_files.h"
#include "agent/signal/kernel_read.h"
#include "base/array.h"
#include "base/flat_map.h"

namespace hotwick::agent {

// As CopyBlocked, for the thread `event.tid`, but nothing is written. It replaces the thread's
// last.
bool HoldStack(KernelRoute memory, uint64_t cpu_ns, const KernelWait& wait,
               const TimedEvent& event);
// The event has no stack and no name if there was no room to hold them.
void PostWithHeldStack(const TimedEvent& event);

// The walker's side.
class HeldStacks {
 public:
  void Hold(const TimedEvent& event, const EventStack& stack);
  void Write(RingOutput& output, TimedEvent event);

 private:
  static constexpr size_t kMostFrames = 1 << 19;
  static constexpr size_t kMostLetters = 1 << 20;

  struct Held {
    size_t first_frame, frames, first_letter, letters;
    bool truncated;
  };

  base::FlatMap<Held> held_{1 << 16};  // By tid.
  base::FlatMap<Held> by_content_{1 << 14};
  base::Array<wire::FrameId> frames_{kMostFrames};
  base::Array<char> letters_{kMostLetters};
};

}  // namespace hotwick::agent
