#include "agent/core/stack_walker.h"

#include <algorithm>

#include "agent/signal/events.h"

namespace hotwick::agent {

using Outcome = Step::Outcome;

namespace {

// The copy is in another core's cache, and each step's load depends on the one before. Asking for
// all lines at once lets their misses overlap.
void Prefetch(const RawSample& sample) {
  constexpr size_t kLineBytes = 64;
  constexpr size_t kMostBytes = 32 << 10;
  const size_t bytes = std::min(sample.size(), kMostBytes);
  for (size_t offset = 0; offset < bytes; offset += kLineBytes) {
    __builtin_prefetch(reinterpret_cast<const char*>(&sample) + offset, 0, 2);
    // GCC removes a loop that only prefetches.
    asm volatile("");
  }
  // Code without unwind tables is read from the sampled instruction on. A prefetch cannot fault.
  const auto* code = reinterpret_cast<const char*>(sample.registers.frame().pc.address());
  __builtin_prefetch(code);
  __builtin_prefetch(code + kLineBytes);
}

}  // namespace

void StackWalker::BeginBatch() {
  native_.Refresh();
  named_.BeginBatch();
  managed_.BeginBatch();
}

StackWalker::Stack StackWalker::WalkSample(const RawSample& sample,
                                           unwind::MemoryCopy::Watcher* watcher) {
  Prefetch(sample);
  unwind::MemoryCopy stack = sample.stack();
  stack.SetWatcher(watcher);
  Walk walk = BeginWalk(sample, stack);
  return FinishWalk(sample, walk);
}

StackWalker::Stack StackWalker::WalkFromCaller(const RawSample& sample) {
  const unwind::MemoryCopy stack = sample.stack();
  Walk walk = BeginWalk(sample, stack);
  if (const auto caller =
          unwind::CallerOf(walk.frame, unwind::Rule::JustCalled(), stack, &walk.registers)) {
    walk.Push(wire::FrameId::kUnknown);
    walk.frame = *caller;
  }
  return FinishWalk(sample, walk);
}

std::optional<StackWalker::Interruption> StackWalker::FindInterruption(const RawSample& sample) {
  const unwind::MemoryCopy stack = sample.stack();
  Walk walk = BeginWalk(sample, stack);
  std::optional<Interruption> found;
  for (uint32_t steps = 0; steps < wire::kDefaultDepth && !found; ++steps) {
    const uintptr_t sp = walk.frame.sp;
    const bool in_trampoline = native_.IsSignalTrampoline(walk.frame.pc);
    // What it leads to may be on another stack, where no step can follow.
    if (const auto registers =
            in_trampoline ? unwind::InterruptedRegisters(walk.frame, stack) : std::nullopt) {
      found = {registers->frame().pc.address(), sp};
    } else if (StepOut(walk).outcome != Outcome::kMoved) {
      break;
    } else if (!walk.frame.pc.after_call()) {
      found = {walk.frame.pc.address(), sp};
    }
    // The search does not depend on how deep stacks may be.
    frames_.Clear();
    walk.truncated = false;
  }
  managed_.EndWalk(walk, Step::Root());
  return found;
}

Walk StackWalker::BeginWalk(const RawSample& sample, const unwind::MemoryCopy& stack) {
  native_.RefreshFor(sample.record.time_ns);
  named_.RefreshFor(sample.record.time_ns);
  frames_.Clear();
  return {.tid = sample.record.tid,
          .time_ns = sample.record.time_ns,
          .stack = stack,
          .captured = sample.captured(),
          .frames = frames_,
          .frame = sample.registers.frame(),
          .registers = sample.registers,
          .in_allocator = sample.use == SampleUse::kAllocation,
          .at_throw = sample.use == SampleUse::kEventInCallback &&
                      EventOf(sample).kind == wire::EventKind::kException,
          .at_hit = sample.use == SampleUse::kHit};
}

StackWalker::Stack StackWalker::FinishWalk(const RawSample& sample, Walk& walk) {
  const Step ending = managed_.EndWalk(walk, WalkToEnd(walk));
  // A walk of a cut copy fails where the copy ends.
  walk.truncated |= sample.record.truncated != 0;
  if (ending.outcome == Outcome::kBroken && !walk.truncated) {
    const auto reason = names_.Frame(names_.Symbol(wire::SymbolRole::kBrokenReason, ending.reason));
    walk.truncated = reason == wire::FrameId::kUnknown || !frames_.Push(reason);
  }
  return {frames_.view(), walk.truncated, !walk.truncated && ending.outcome == Outcome::kRoot};
}

Step StackWalker::WalkToEnd(Walk& walk) {
  for (uint32_t steps = 0; steps < max_steps_; ++steps) {
    const size_t depth = frames_.size();
    const Step step = StepOut(walk);
    if (walk.truncated) return Step::Broken("too deep");
    if (step.outcome == Outcome::kRoot) return step;
    if (step.outcome == Outcome::kMoved) continue;

    if (step.outcome == Outcome::kNotMine && native_.StepOutOfBareTrampoline(walk)) continue;
    // The sampled instruction is certainly code; any other unknown address may be a wrong turn.
    if (step.outcome == Outcome::kNotMine && depth == 0) walk.Push(wire::FrameId::kUnknown);
    if (managed_.Resume(walk)) continue;
    return step.outcome == Outcome::kNotMine ? Step::Broken("unknown code") : step;
  }
  return Step::Broken("no progress");
}

// The usual steps are not copied, as a copy has to wait for the stores that have just made them.
Step StackWalker::StepOut(Walk& walk) {
  const Step named = named_.StepOut(walk);
  const Step step = named.outcome == Outcome::kNotMine ? native_.StepOut(walk) : named;
  if (step.outcome == Outcome::kNotMine) return managed_.StepOut(walk);
  if (step.outcome != Outcome::kMoved) return step;
  managed_.AfterNativeStep(walk);
  return Step::Moved();
}

}  // namespace hotwick::agent
