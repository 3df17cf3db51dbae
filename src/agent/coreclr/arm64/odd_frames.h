#pragma once

// The runtime's frames whose unwind data are missing or wrong, on arm64. Each predicate is
// given what may be a return address.

#include <cstdint>

#include "agent/core/runtime.h"
#include "base/flat_map.h"
#include "unwind/context.h"
#include "unwind/memory.h"
#include "unwind/rule.h"

namespace hotwick::agent::coreclr {

class OddFrames {
 public:
  explicit OddFrames(const unwind::Memory& code) : code_(code) {}

  // A stub calls nothing, and touches neither the stack nor lr.
  template <typename IsReturn>
  static bool LeaveStub(Walk& walk, bool& /*guessed*/, IsReturn is_return) {
    const auto caller =
        unwind::CallerOf(walk.frame, unwind::Rule::JustCalled(), walk.stack, walk.live_registers());
    if (!caller || !is_return(caller->pc.address())) return false;
    walk.frame = *caller;
    return true;
  }

  // `rule` has led to `walk.frame`, whose pc follows no call.
  template <typename IsManaged>
  bool UndoHijack(Walk& walk, const unwind::Rule& rule, IsManaged is_managed) {
    unwind::FrameContext& frame = walk.frame;
    const auto object = walk.captured;
    // Once an epilog has loaded lr, it is no longer known which slot that came from.
    const bool loaded = rule.uses_link_register();
    const uintptr_t lowest = loaded ? frame.sp - kUsualFrameBytes : frame.sp + rule.return_offset;
    const uintptr_t end = loaded ? frame.sp : lowest + sizeof(uintptr_t);
    // In the runtime's object for the thread, the real address lies just before the field that
    // points to its slot.
    for (size_t field = 1; field < object.size(); ++field) {
      if (object[field] < lowest || object[field] >= end || !is_managed(object[field - 1]))
        continue;
      if (!loaded) trap_ = frame.pc.address();
      frame.pc = unwind::ProgramCounter::AfterCall(object[field - 1]);
      return true;
    }
    return false;
  }

  // The trap is entered by a return, so it is its own caller until it has put the real one back.
  template <typename IsManaged>
  void MendNativeStep(Walk& walk, IsManaged is_managed) {
    if (!walk.frame.pc.after_call()) return;
    if (walk.frame.pc.address() == trap_) {
      UndoHijack(walk, unwind::Rule::JustCalled(), is_managed);
    } else {
      MendFault(walk);
    }
  }

 private:
  static constexpr uintptr_t kUsualFrameBytes = 1024;
  static constexpr size_t kMaxRemembered = 1 << 14;

  bool FollowsCall(uintptr_t address);
  void MendFault(Walk& walk);

  const unwind::Memory& code_;
  uintptr_t trap_ = 0;
  base::FlatMap<bool> follows_call_{kMaxRemembered};
};

}  // namespace hotwick::agent::coreclr
