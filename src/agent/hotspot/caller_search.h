#pragma once

#include <optional>

#include "agent/core/runtime.h"
#include "agent/hotspot/interpreter_map.h"
#include "agent/hotspot/sites.h"
#include "arch/agent/hotspot/lookahead.h"
#include "unwind/context.h"

namespace hotwick::hotspot {

// Finds the caller of a frame whose shape the JVM has not recorded: one that was interrupted, or
// that has called a helper. No guess is taken unless it gives a real return address.
class CallerSearch {
 public:
  CallerSearch(const Layout& layout, Sites& sites)
      : layout_(layout), sites_(sites), ahead_(sites.code()) {}

  std::optional<unwind::FrameContext> FromBlob(const agent::Walk& walk, const Site& site);
  std::optional<unwind::FrameContext> FromInterpreter(const agent::Walk& walk,
                                                      const InterpreterMap::Stretch& stretch);

 private:
  using Found = std::optional<unwind::FrameContext>;

  std::optional<Caller> AtStop(Lookahead::Stop stop, const Site& site);
  Found ByGuessing(const agent::Walk& walk, const Site& site);
  Found ByRule(const agent::Walk& walk, const unwind::Rule& rule);
  Caller WithSenderSp(Caller caller);
  Value JumpTarget(const agent::Walk& walk, bool is_exit);
  Value ReturnAcrossHelper(const agent::Walk& walk);
  Value SenderSpAcrossHelper(const agent::Walk& walk, const Caller& caller) const;
  bool IsReal(const Caller& caller);

  const Layout& layout_;
  Sites& sites_;
  Lookahead ahead_;
  uintptr_t lowest_sp_ = 0;
};

}  // namespace hotwick::hotspot
