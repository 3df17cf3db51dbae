#pragma once

#include <sys/ucontext.h>

#include <array>
#include <cstddef>
#include <cstdint>

#include "arch/unwind/machine.h"
#include "unwind/context.h"

namespace hotwick::unwind {

// The state of a thread at the instruction that a signal interrupted.
struct Registers {
  std::array<uintptr_t, kRegisterCount> values;

  static Registers FromSignal(const mcontext_t& context) {
    Registers registers;
    for (size_t i = 0; i < kRegisterCount; ++i) registers.values[i] = SavedValue(context, i);
    return registers;
  }

  // The others are 0, which in a link register means that it is not known.
  static Registers Only(const FrameContext& frame) {
    Registers registers{};
    registers[kProgramCounter] = frame.pc.address();
    registers[kStackPointer] = frame.sp;
    registers[kFramePointer] = frame.fp;
    return registers;
  }

  uintptr_t operator[](Register name) const { return values[static_cast<size_t>(name)]; }
  uintptr_t& operator[](Register name) { return values[static_cast<size_t>(name)]; }

  FrameContext frame() const {
    return {ProgramCounter::Interrupted((*this)[kProgramCounter]), (*this)[kStackPointer],
            (*this)[kFramePointer]};
  }
};

}  // namespace hotwick::unwind
