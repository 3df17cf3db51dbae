#include "agent/core/named_code_walker.h"

#include "base/clock.h"
#include "unwind/instructions.h"
#include "unwind/prolog.h"

namespace hotwick::agent {

void NamedCodeWalker::RefreshFor(uint64_t sample_time_ns) {
  if (sample_time_ns < refreshed_ns_) return;
  refreshed_ns_ = base::UnixNs();
  code_.Refresh();
}

wire::FrameId NamedCodeWalker::FrameOf(const NamedCode::Range& range) {
  if (const wire::FrameId* known = frames_.Find(range.serial)) return *known;
  const std::string_view name = code_.NameOf(range);
  if (name.empty()) return wire::FrameId::kUnknown;
  const wire::FrameId frame =
      names_.Frame(names_.Symbol(wire::SymbolRole::kMethod, name), wire::CodeForm::kCompiled);
  if (frame != wire::FrameId::kUnknown) frames_.Put(range.serial, frame);
  return frame;
}

Step NamedCodeWalker::StepOut(Walk& walk) {
  const unwind::ProgramCounter pc = walk.frame.pc;
  const NamedCode::Range* range = code_.Find(pc.instruction(), walk.time_ns);
  if (range == nullptr) return Step::NotMine();
  walk.Push(FrameOf(*range));
  auto rule = pc.after_call() ? std::nullopt
                              : unwind::EpilogRule(memory_, pc.address(), range->start, range->end);
  if (!rule) rule = unwind::PrologRule(memory_, range->start, pc.address());
  const auto caller = unwind::CallerOf(walk.frame, *rule, walk.stack, walk.live_registers());
  // The code may do more to its stack than its prolog shows, or have been replaced.
  if (!caller || !unwind::FollowsCall(memory_, caller->pc.address())) {
    return Step::Broken("named code without a frame pointer");
  }
  walk.frame = *caller;
  return Step::Moved();
}

}  // namespace hotwick::agent
