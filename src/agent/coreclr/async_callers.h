#pragma once

#include <atomic>
#include <optional>

#include "agent/core/runtime.h"
#include "agent/coreclr/code_map.h"
#include "agent/coreclr/heap_walk_layout.h"
#include "agent/coreclr/signal/await_capture.h"

namespace hotwick::agent::coreclr {

// Of this session's samples that were searched for callers.
struct AsyncCounts {
  std::atomic<uint64_t> resumed;
  std::atomic<uint64_t> followed;
};

extern AsyncCounts g_async_counts;

// Puts the methods that await a sample's innermost resumed method into its stack.
class AsyncCallers {
 public:
  AsyncCallers(int runtime_major, Names& names, const unwind::Memory& memory, CodeMap& code)
      : names_(names), layouts_(runtime_major, memory), code_(code) {}

  // Comes for each managed call, once the caller's frames are pushed. The callee's begins at `sp`.
  void Saw(const Walk& walk, const Site& callee, uintptr_t sp, const Site& caller);
  void EndWalk(Walk& walk);
  void ForgetFrames() { machines_.Clear(); }

 private:
  struct Resumed {
    AsyncKey key;
    uintptr_t frame_start, frame_end;
    uintptr_t return_address;
    size_t depth;     // Where the frames that have resumed it end.
    uintptr_t reach;  // The stack pointer of the outermost of those.
  };
  struct Machine {
    wire::FrameId frame;
    AsyncKey key;
  };
  struct Chain {
    std::span<const ClassId> awaiters;
    bool cut;
  };

  std::optional<Chain> Choose(const Walk& walk, const Resumed& resumed,
                              std::span<const uintptr_t> boxes);
  void Insert(Walk& walk, size_t depth, const Chain& chain);
  Machine MachineIn(ClassId box);

  Names& names_;
  TypeLayouts layouts_;
  CodeMap& code_;
  base::FlatMap<Machine> machines_{size_t{1} << 16};
  std::optional<Resumed> resumed_;
};

}  // namespace hotwick::agent::coreclr
