#include "agent/coreclr/walker.h"

#include <utility>

#include "agent/coreclr/code_layout.h"
#include "agent/coreclr/signal/thread_capture.h"
#include "unwind/instructions.h"
#include "unwind/lost_frame_pointer.h"

namespace hotwick::agent::coreclr {

using unwind::ProgramCounter;

namespace {

// A method that calls native code keeps a record of the call in its frame (an InlinedCallFrame),
// where its frame pointer follows the return address.
uintptr_t FpOfNativeCaller(const Walk& walk) {
  constexpr uintptr_t kWord = sizeof(uintptr_t);
  for (uintptr_t at = walk.frame.sp; at < walk.stack.end(); at += kWord) {
    if (walk.stack.Load(at) != walk.frame.pc.address()) continue;
    const uintptr_t fp = walk.stack.Load(at + kWord).value_or(0);
    if (fp > at && fp < walk.stack.end()) return fp;
  }
  return unwind::kLostFp;
}

}  // namespace

Walker::Walker(RuntimeGate& gate, int runtime_major, Names& names, const ProcessMemory& memory,
               bool compare)
    : names_(names),
      memory_(memory),
      code_(gate, runtime_major, names, memory),
      async_(runtime_major, names, memory, code_),
      odd_(memory) {
  if (compare) oracle_.emplace(names, code_);
  ThreadCapture::route = memory.route();
}

Walker::~Walker() { ThreadCapture::route = KernelRoute{}; }

Step Walker::StepOut(Walk& walk) {
  const bool allocates = std::exchange(walk.in_allocator, false);
  auto site = allocates ? CallerSite(walk, CallName::kAllocator)
                        : code_.Recall(walk.frame.pc, WitnessOf(walk));
  if (!site) site = code_.Learn(walk.frame.pc, WitnessOf(walk));
  return site ? StepOutOfMethods(walk, *site) : StepOutOfStub(walk);
}

// Goes on for as long as the callers are managed, to see each return address before the core does.
Step Walker::StepOutOfMethods(Walk& walk, Site site) {
  PushFrames(walk, site);
  while (!walk.truncated) {
    layout_unknown_ = !site.rule;
    if (!site.rule) return Step::Broken("managed code without unwind data");
    if (walk.frame.fp == unwind::kLostFp && site.rule->base == unwind::kFramePointer) {
      walk.frame.fp = FpOfNativeCaller(walk);
    }
    const uintptr_t sp = walk.frame.sp;
    if (!unwind::MoveToCaller(walk.frame, *site.rule, walk.stack, walk.live_registers())) {
      return Step::Broken("managed frame outside the stack");
    }
    const Site* next = SiteOfReturn(walk, site);
    if (next == nullptr) {
      // To stop a thread for a collection, the runtime makes its method return into a trap.
      return IsNativeReturn(walk.frame.pc.address())
                 ? Step::Moved()
                 : Step::Broken("return address replaced for a collection");
    }
    // A method calls its own `finally`, which is no second call of the method.
    if (!site.in_funclet || next->symbol != site.symbol) {
      PushFrames(walk, *next);
    } else {
      JoinHandler(walk, *next);
    }
    async_.Saw(walk, site, sp, *next);
    site = *next;
  }
  return Step::Moved();
}

const Site* Walker::SiteOfReturn(Walk& walk, const Site& callee) {
  const Site* lasting = code_.RecallLasting(walk.frame.pc);
  if (lasting != nullptr && lasting->HoldsFor(callee.call_name)) return lasting;
  returned_to_ = CallerSite(walk, callee.call_name);
  if (!returned_to_ && !IsNativeReturn(walk.frame.pc.address()) && UndoHijack(walk, *callee.rule)) {
    returned_to_ = CallerSite(walk, callee.call_name);
  }
  return returned_to_ ? &*returned_to_ : nullptr;
}

bool Walker::IsNativeReturn(uintptr_t address) {
  if (const bool* known = native_returns_.Find(address)) return *known;
  const bool real = unwind::FollowsCall(memory_, address);
  if (!guessed_) native_returns_.Put(address, real);
  return real;
}

std::optional<Site> Walker::CallerSite(const Walk& walk, CallName callee) {
  const ProgramCounter pc = walk.frame.pc;
  const auto known = code_.Recall(pc, WitnessOf(walk));
  if (known && known->HoldsFor(callee)) return known;
  if (!known && native_returns_.Find(pc.address()) != nullptr) return std::nullopt;
  const auto learnt = code_.Learn(pc, {walk.time_ns, !guessed_, callee});
  return learnt ? learnt : known;
}

void Walker::PushFrames(Walk& walk, const Site& site) {
  if (oracle_) oracle_->Saw(site);
  if (JoinHandler(walk, site)) return;
  for (const wire::FrameId inlined : code_.InlinedAt(site)) walk.Push(inlined);
  walk.Push(site.frame);
  if ((walk.at_throw || walk.at_hit) && site.in_funclet && !handler_) {
    handler_ = {site.symbol, walk.frame.fp, walk.frames.size()};
  }
}

// A `catch`, a `finally` or a filter runs on top of the frames that threw. They are no callers of
// what it throws in turn, or of a probe in it, so they are left out once its method's own frame is
// reached.
bool Walker::JoinHandler(Walk& walk, const Site& site) {
  if (!handler_ || handler_->method != site.symbol || handler_->fp != walk.frame.fp) return false;
  walk.frames.Truncate(handler_->depth);
  if (!site.in_funclet) handler_.reset();
  return true;
}

Step Walker::StepOutOfStub(Walk& walk) {
  if (walk.frame.pc.after_call()) return Step::NotMine();
  walk.Push(StubFrameAt(walk.frame.pc.address()));
  const auto is_return = [&](uintptr_t address) {
    return code_.Recall(ProgramCounter::AfterCall(address), WitnessOf(walk)) ||
           unwind::FollowsCall(memory_, address);
  };
  return OddFrames::LeaveStub(walk, guessed_, is_return) ? Step::Moved()
                                                         : Step::Broken("runtime stub");
}

wire::FrameId Walker::StubFrameAt(uintptr_t address) {
  const uintptr_t page = address / base::kPageSize * base::kPageSize;
  if (const wire::FrameId* known = stub_pages_.Find(page)) return *known;
  const auto frame =
      names_.StubFrame(HoldsWriteBarrier(memory_, page) ? "write_barrier" : "call_stub");
  if (frame != wire::FrameId::kUnknown) stub_pages_.Put(page, frame);
  return frame;
}

// The runtime does not clear its record of a hijack, so that counts only where the walk has failed.
bool Walker::UndoHijack(Walk& walk, const unwind::Rule& rule) {
  return odd_.UndoHijack(walk, rule, [&](uintptr_t pc) { return IsManagedReturn(walk, pc); });
}

void Walker::AfterNativeStep(Walk& walk) {
  odd_.MendNativeStep(walk, [&](uintptr_t pc) { return IsManagedReturn(walk, pc); });
}

// The address is a guess, so the runtime is asked only if it lies in code that lasts.
bool Walker::IsManagedReturn(const Walk& walk, uintptr_t address) {
  const auto pc = ProgramCounter::AfterCall(address);
  const CodeMap::Witness guess{walk.time_ns, false};
  return code_.Recall(pc, guess) ||
         (unwind::FollowsCall(memory_, address) && code_.Learn(pc, guess));
}

bool Walker::Resume(Walk& walk) { return !layout_unknown_ && BridgeGap(walk); }

// Frame pointers skip callers, so what they lead past is shown as one unknown frame.
bool Walker::BridgeGap(Walk& walk) {
  constexpr int kMaxLinks = 16;
  unwind::FrameContext frame = walk.frame;
  for (int link = 0; link < kMaxLinks; ++link) {
    const auto caller = unwind::CallerOf(frame, unwind::Rule::FramePointer(), walk.stack);
    if (!caller) break;
    frame = *caller;
    if (!IsManagedReturn(walk, frame.pc.address())) continue;
    guessed_ = true;
    walk.Push(wire::FrameId::kUnknown);
    walk.frame = frame;
    return true;
  }
  return false;
}

Step Walker::EndWalk(Walk& walk, Step ending) {
  async_.EndWalk(walk);
  if (oracle_) oracle_->EndWalk(walk, ending);
  handler_.reset();
  guessed_ = layout_unknown_ = false;
  return ending;
}

}  // namespace hotwick::agent::coreclr
