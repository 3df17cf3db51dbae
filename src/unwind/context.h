#pragma once

#include <cstdint>

namespace hotwick::unwind {

// A code address that knows how it was found, since that decides which instruction it means.
class ProgramCounter {
 public:
  constexpr ProgramCounter() = default;
  // The instruction at `address` was about to run.
  static constexpr ProgramCounter Interrupted(uintptr_t address) { return {address, false}; }
  // The call that ends at `address` is running.
  static constexpr ProgramCounter AfterCall(uintptr_t address) { return {address, true}; }

  constexpr uintptr_t address() const { return address_; }
  constexpr bool after_call() const { return after_call_ != 0; }
  // An address inside the running instruction. A call can be the last one of its function.
  constexpr uintptr_t instruction() const { return address_ - after_call_; }

  constexpr bool operator==(const ProgramCounter&) const = default;

 private:
  constexpr ProgramCounter(uintptr_t address, bool after_call)
      : address_(address), after_call_(after_call ? 1 : 0) {}

  uintptr_t address_ = 0;
  // A whole word: a copy that reads more than was just written stalls the processor.
  uintptr_t after_call_ = 0;
};

struct FrameContext {
  ProgramCounter pc;
  uintptr_t sp = 0;
  uintptr_t fp = 0;

  constexpr bool operator==(const FrameContext&) const = default;
};

}  // namespace hotwick::unwind
