#include "agent/coreclr/arm64/odd_frames.h"

#include <algorithm>

#include "unwind/instructions.h"

namespace hotwick::agent::coreclr {
namespace {

// The end of the general registers in a CONTEXT.
struct ContextEnd {
  uintptr_t fp;
  uintptr_t lr;
  uintptr_t sp;
  uintptr_t pc;
};

// The fault's handler keeps a CONTEXT in its frame, a little way below. 0 if it is not there.
uintptr_t LrAtFault(const unwind::FrameContext& frame, const unwind::MemoryCopy& stack) {
  constexpr uintptr_t kReach = 8192;
  const uintptr_t lowest = std::max(stack.start(), frame.sp - kReach);
  for (uintptr_t at = frame.sp - sizeof(ContextEnd); at >= lowest; at -= sizeof(uintptr_t)) {
    const auto context = stack.Load<ContextEnd>(at);
    if (!context) break;
    if (context->pc == frame.pc.address() && context->sp == frame.sp && context->fp == frame.fp) {
      return context->lr;
    }
  }
  return 0;
}

}  // namespace

bool OddFrames::FollowsCall(uintptr_t address) {
  if (const bool* known = follows_call_.Find(address)) return *known;
  if (follows_call_.full()) follows_call_.Clear();
  const bool follows = unwind::FollowsCall(code_, address);
  follows_call_.Put(address, follows);
  return follows;
}

// The runtime handles a fault below a frame of a fixed size that it builds by hand, as if the
// faulting instruction were a return address. Where that instruction does follow a call, it is as
// good as one.
void OddFrames::MendFault(Walk& walk) {
  unwind::FrameContext& frame = walk.frame;
  constexpr uintptr_t kPcBelowSp = 136;
  const uintptr_t address = frame.pc.address();
  if (FollowsCall(address) || walk.stack.Load(frame.sp - kPcBelowSp) != address) return;
  frame.pc = unwind::ProgramCounter::Interrupted(address);
  walk.registers = unwind::Registers::Only(frame);
  walk.registers[unwind::kReturnAddress] = LrAtFault(frame, walk.stack);
}

}  // namespace hotwick::agent::coreclr
