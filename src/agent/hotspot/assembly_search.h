#pragma once

#include <optional>

#include "agent/core/process_memory.h"
#include "agent/core/runtime.h"
#include "arch/agent/hotspot/lookahead.h"

namespace hotwick::hotspot {

// Finds the caller of native code that was interrupted and has no unwind rules, such as the JVM's
// own copy loops and SpinPause, which are written in assembly.
class AssemblySearch {
 public:
  explicit AssemblySearch(const unwind::Memory& process) : code_(process), ahead_(code_) {}

  std::optional<unwind::FrameContext> CallerOf(const agent::Walk& walk);

 private:
  agent::CachedMemory code_;
  Lookahead ahead_;
};

}  // namespace hotwick::hotspot
