#pragma once

// What a runtime gives the core. A walk starts at the sampled instruction and alternates between
// the core, which knows the code in ELF files, and the runtime's walker, which knows the rest.

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "agent/core/event_watcher.h"
#include "agent/core/heap_watcher.h"
#include "agent/core/names.h"
#include "agent/core/process_memory.h"
#include "agent/signal/capture_hook.h"
#include "base/array.h"
#include "base/pages.h"
#include "unwind/context.h"
#include "unwind/memory.h"
#include "unwind/registers.h"

namespace hotwick::agent {

// One sample on its way from leaf to root. The thread has long since moved on: `stack` is the only
// true view of its stack, and whatever that points to may have been freed or reused.
struct Walk {
  uint32_t tid;
  uint64_t time_ns;
  const unwind::MemoryCopy& stack;
  std::span<const uintptr_t> captured;  // What the runtime's CaptureHook kept.
  base::Array<wire::FrameId>& frames;   // Leaf first.
  unwind::FrameContext frame;
  // They belong to `frame` only while its pc is an interrupted one.
  unwind::Registers registers;
  bool truncated = false;
  bool in_allocator = false;  // The sample is of an allocation. A runtime's walker may clear it.
  bool at_throw = false;      // The sample is of an exception.
  bool at_hit = false;        // The sample is of a probe.

  void Push(wire::FrameId id) { truncated |= !frames.Push(id); }
  const unwind::Registers* live_registers() const {
    return frame.pc.after_call() ? nullptr : &registers;
  }
};

struct Step {
  enum class Outcome : uint8_t {
    kMoved,    // `frame` is now the caller's.
    kRoot,     // The stack is whole.
    kBroken,   // The caller cannot be found.
    kNotMine,  // The pc is in no code of this runtime's; nothing was changed.
  };

  Outcome outcome;
  // With kBroken: a few words that say where, shown as "[broken: REASON]".
  std::string_view reason;

  static Step Moved() { return {Outcome::kMoved}; }
  static Step Root() { return {Outcome::kRoot}; }
  static Step Broken(std::string_view reason) { return {Outcome::kBroken, reason}; }
  static Step NotMine() { return {Outcome::kNotMine}; }
};

// Made, used and destroyed on the walker's thread, once a session.
class ManagedWalker : public base::PageAllocated {
 public:
  virtual ~ManagedWalker() = default;

  // Comes before each batch of walks: the time to forget what the runtime has freed.
  virtual void BeginBatch() {}

  // Pushes the frames at `walk.frame`, innermost first, and moves it to their caller. Called for a
  // pc that is in no ELF file. The core bounds the number of steps.
  virtual Step StepOut(Walk& walk) = 0;

  // Called after each step out of an ELF file, to mend `walk.frame` where unwind data are wrong.
  virtual void AfterNativeStep(Walk& /*walk*/) {}

  // Called after any failed step. True if it has moved `walk.frame` higher up, to a frame that it
  // knows some other way to be on this stack.
  virtual bool Resume(Walk& /*walk*/) { return false; }

  // Has the last word on `walk.frames`, and on how the walk ended.
  virtual Step EndWalk(Walk& /*walk*/, Step ending) { return ending; }

  // Names the `type` of a SampledObject, which by default is its name already.
  virtual wire::SymbolId NameType(Names& names, std::string_view type) {
    return names.Symbol(wire::SymbolRole::kType, type);
  }
  // The same for the `type` of a LockWait, and for a method that caught an exception at `time_ns`.
  // Either may begin with kIdMark. The answer lasts until the next call.
  virtual std::string_view NameLock(std::string_view type) { return type; }
  virtual std::string_view NameCatcher(std::string_view method, uint64_t /*time_ns*/) {
    return method;
  }
};

// One for the process's life; it is never destroyed.
class Runtime {
 public:
  struct Description {
    std::string_view name;  // "hotspot" or "coreclr".
    std::string_view version;
    // A signal of the runtime's own that samples must share, or 0 for any free one.
    int shared_signal = 0;
    CaptureHook hook = nullptr;
    BlockedHook blocked_hook = nullptr;
    std::string_view refusal;  // When not empty: why this process cannot be recorded.
  };

  virtual Description Describe() = 0;

  // Null when memory has run out. Both arguments outlive the walker.
  virtual std::unique_ptr<ManagedWalker> NewWalker(Names& names, const ProcessMemory& memory) = 0;

  // Called on the heap's thread. Null when memory has run out. `report` outlives the watcher.
  virtual std::unique_ptr<HeapWatcher> NewHeapWatcher(const HeapSettings& /*settings*/,
                                                      HeapReport& /*report*/) {
    return nullptr;
  }

  // Called on the watcher's own thread. Null when memory has run out.
  virtual std::unique_ptr<EventWatcher> NewEventWatcher(wire::EventGroup /*group*/,
                                                        const WatchContext& /*context*/) {
    return nullptr;
  }

  // The same, for the probe of agent/probe/probes.h.
  virtual std::unique_ptr<EventWatcher> NewProber(const WatchContext& /*context*/) {
    return nullptr;
  }

 protected:
  ~Runtime() = default;
};

}  // namespace hotwick::agent
