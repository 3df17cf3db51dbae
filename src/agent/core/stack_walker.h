#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "agent/core/named_code_walker.h"
#include "agent/core/names.h"
#include "agent/core/native_walker.h"
#include "agent/core/runtime.h"
#include "agent/signal/lanes.h"
#include "base/array.h"

namespace hotwick::agent {

// Turns a raw sample into frames.
class StackWalker {
 public:
  struct Stack {
    std::span<const wire::FrameId> frames;  // Leaf first; valid until the next walk.
    bool truncated;
    bool whole = false;  // It reaches its thread's root.
  };

  StackWalker(Names& names, const unwind::Memory& memory, ManagedWalker& managed,
              uint32_t max_depth)
      : names_(names),
        native_(names, memory),
        named_(names, memory),
        managed_(managed),
        frames_(max_depth),
        max_steps_(4 * max_depth) {}

  void BeginBatch();
  Stack WalkSample(const RawSample& sample, unwind::MemoryCopy::Watcher* watcher = nullptr);
  // For a thread that has called an address which holds no code.
  Stack WalkFromCaller(const RawSample& sample);

  // The innermost place where a signal has interrupted the sample's thread.
  struct Interruption {
    uintptr_t pc;
    uintptr_t callee_sp;  // Where the kernel has left the context, unless a runtime made the frame.
  };
  std::optional<Interruption> FindInterruption(const RawSample& sample);

 private:
  Walk BeginWalk(const RawSample& sample, const unwind::MemoryCopy& stack);
  Stack FinishWalk(const RawSample& sample, Walk& walk);
  Step StepOut(Walk& walk);
  Step WalkToEnd(Walk& walk);

  Names& names_;
  NativeWalker native_;
  NamedCodeWalker named_;
  ManagedWalker& managed_;
  base::Array<wire::FrameId> frames_;
  uint32_t max_steps_;
};

}  // namespace hotwick::agent
