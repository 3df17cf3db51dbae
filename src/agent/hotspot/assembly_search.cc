#include "agent/hotspot/assembly_search.h"

#include "unwind/instructions.h"

namespace hotwick::hotspot {

std::optional<unwind::FrameContext> AssemblySearch::CallerOf(const agent::Walk& walk) {
  constexpr uintptr_t kReach = 8192;
  const uintptr_t pc = walk.frame.pc.address();
  code_.Forget();
  ahead_.Start(walk.frame, walk.live_registers(), walk.stack, {pc - kReach, pc + kReach});
  while (const auto stop = ahead_.Next()) {
    // A call that never returns would lead the path into the next function.
    if (stop == Lookahead::Stop::kCall) break;
    const auto caller = ahead_.CallerAtTop().frame();
    // A copy loop ends with a jump into a table of returns.
    const bool leaves = stop == Lookahead::Stop::kReturn ||
                        (stop == Lookahead::Stop::kIndirectJump && unwind::kHasLinkRegister);
    if (leaves && caller && caller->sp >= walk.frame.sp &&
        unwind::FollowsCall(code_, caller->pc.address())) {
      return caller;
    }
  }
  return std::nullopt;
}

}  // namespace hotwick::hotspot
