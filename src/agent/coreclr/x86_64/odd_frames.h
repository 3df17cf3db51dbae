#pragma once

// The runtime's frames whose unwind data are missing or wrong, on x86-64. Each predicate is
// given what may be a return address.

#include <cstdint>

#include "agent/core/runtime.h"
#include "agent/coreclr/thread_objects.h"
#include "unwind/context.h"
#include "unwind/memory.h"
#include "unwind/rule.h"

namespace hotwick::agent::coreclr {

class OddFrames {
 public:
  explicit OddFrames(const unwind::Memory& /*code*/) {}

  // A stub calls nothing and pushes at most a few registers, so its return address is near the top.
  template <typename IsReturn>
  static bool LeaveStub(Walk& walk, bool& guessed, IsReturn is_return) {
    constexpr size_t kSlots = 4;
    for (size_t slot = 0; slot < kSlots; ++slot) {
      const uintptr_t at = walk.frame.sp + slot * kSlotBytes;
      const uintptr_t address = walk.stack.Load(at).value_or(0);
      if (!is_return(address)) continue;
      guessed |= slot > 0;
      walk.frame = {unwind::ProgramCounter::AfterCall(address), at + kSlotBytes, walk.frame.fp};
      return true;
    }
    return false;
  }

  // `rule` has led to `walk.frame`, whose pc follows no call.
  template <typename IsManaged>
  bool UndoHijack(Walk& walk, const unwind::Rule& /*rule*/, IsManaged is_managed) {
    const auto address = HijackedReturnAddress(walk.captured, walk.frame.sp - kSlotBytes);
    if (!address || !is_managed(*address)) return false;
    walk.frame.pc = unwind::ProgramCounter::AfterCall(*address);
    return true;
  }

  // The trap is entered by a return, and pushes a slot for the real return address. Its unwind data
  // are those of a function that was called, so they lead one word too far: to a stack pointer that
  // is not aligned as at any call.
  template <typename IsManaged>
  void MendNativeStep(Walk& walk, IsManaged is_managed) {
    constexpr uintptr_t kCallAlignment = 16;
    if (!walk.frame.pc.after_call() || walk.frame.sp % kCallAlignment == 0) return;
    const uintptr_t slot = walk.frame.sp - 2 * kSlotBytes;
    const uintptr_t address =
        HijackedReturnAddress(walk.captured, slot).value_or(walk.stack.Load(slot).value_or(0));
    if (!is_managed(address)) return;
    walk.frame = {unwind::ProgramCounter::AfterCall(address), slot + kSlotBytes, walk.frame.fp};
  }

 private:
  static constexpr uintptr_t kSlotBytes = sizeof(uintptr_t);
};

}  // namespace hotwick::agent::coreclr
