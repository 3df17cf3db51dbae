#include "agent/hotspot/table_walker.h"

#include <algorithm>
#include <array>

#include "agent/hotspot/signal/capture.h"
#include "unwind/lost_frame_pointer.h"
#include "unwind/rule.h"

namespace hotwick::hotspot {
namespace {

using agent::Step;
using agent::Walk;
using unwind::FrameContext;
using unwind::ProgramCounter;
using unwind::Register;
using unwind::Rule;

constexpr uintptr_t kWord = sizeof(uintptr_t);
constexpr std::string_view kInInterpreter = "interpreted frame";

Step MoveTo(Walk& walk, const std::optional<FrameContext>& caller, std::string_view reason) {
  if (!caller) return Step::Broken(reason);
  walk.frame = *caller;
  return Step::Moved();
}

std::string_view ReasonFor(CodeKind kind) {
  switch (kind) {
    case CodeKind::kCompiled:
      return "compiled frame";
    case CodeKind::kNativeWrapper:
      return "native method wrapper";
    case CodeKind::kAdapter:
      return "call adapter";
    case CodeKind::kExceptionStub:
      return "exception dispatch";
    default:
      return "JVM stub";
  }
}

}  // namespace

TableWalker::TableWalker(const Layout& layout, agent::Names& names, const unwind::Memory& process,
                         const OldCode& old_code)
    : layout_(layout),
      names_(names),
      methods_(layout.methods, process, names),
      sites_(layout, process, names, methods_, old_code),
      search_(layout, sites_),
      assembly_(process) {}

TableWalker::Progress& TableWalker::ProgressOf(const Walk& walk) {
  if (progress_) return *progress_;
  const Captured captured = Captured::From(walk.captured);
  methods_.BeginSample(captured.classes);
  return progress_.emplace(Progress{.anchor = captured.anchor});
}

Step TableWalker::StepOut(Walk& walk) {
  const Anchor& anchor = ProgressOf(walk).anchor;
  if (walk.frame.fp == unwind::kLostFp && anchor.sp >= walk.frame.sp && anchor.fp != 0) {
    walk.frame.fp = anchor.fp;
  }
  if (StepOverKnownCalls(walk)) return Step::Moved();
  const auto site = sites_.Find(walk.frame.pc);
  if (!site) return Step::NotMine();
  switch (site->kind) {
    case CodeKind::kInterpreter:
      return StepInterpreted(walk);
    case CodeKind::kDeoptHandler:
      return StepDeoptimised(walk, *site);
    case CodeKind::kCallStubReturn:
      return StepEntry(walk);
    case CodeKind::kThaw:
      return StepToThawed(walk, *site) ? Step::Moved() : StepToCarrier(walk, *site);
    case CodeKind::kReturnBarrier:
      return StepToCarrier(walk, *site);
    default:
      return StepBlob(walk, *site);
  }
}

// Most of a stack is compiled frames that wait at calls seen before. This does for a run of them
// what StepBlob would, without leaving the processor's registers. False if there is none.
bool TableWalker::StepOverKnownCalls(Walk& walk) {
  if (!walk.frame.pc.after_call()) return false;
  struct Link {
    uintptr_t fp, pc;
  };
  Link link{walk.frame.fp, walk.frame.pc.address()};
  uintptr_t sp = walk.frame.sp;
  const Site* site = nullptr;
  for (uintptr_t site_pc = 0; !walk.truncated;) {
    // In a recursion the site stays the same.
    if (std::exchange(site_pc, link.pc) != link.pc) {
      site = sites_.Known(ProgramCounter::AfterCall(link.pc));
    }
    if (site == nullptr || !site->at_call || site->kind != CodeKind::kCompiled ||
        site->frame_bytes == 0 ||
        !walk.stack.Read(sp + site->frame_bytes - sizeof(link), &link, sizeof(link))) {
      break;
    }
    link.pc = unwind::WithoutSignature(link.pc);
    sp += site->frame_bytes;
    for (const wire::FrameId frame : sites_.FramesOf(*site)) walk.Push(frame);
  }
  if (sp == walk.frame.sp) return false;
  walk.frame = {ProgramCounter::AfterCall(link.pc), sp, link.fp};
  return true;
}

Step TableWalker::StepInterpreted(Walk& walk) {
  if (const auto stretch = sites_.interpreter().FramelessAt(walk.frame.pc.address())) {
    return StepFrameless(walk, *stretch);
  }
  const Layout::Interpreter& layout = layout_.interpreter;
  const FrameContext& frame = walk.frame;
  auto caller = unwind::CallerOf(frame, Rule::FramePointer(), walk.stack);
  if (!caller || frame.fp < frame.sp) return Step::Broken(kInInterpreter);

  // While a frame is being pushed, what is to go into its slots is still in registers.
  const auto pushed = [&](intptr_t slot) { return frame.sp <= frame.fp + slot; };
  const auto value = [&](intptr_t slot, Register source) {
    if (pushed(slot) || frame.pc.after_call()) return walk.stack.Load(frame.fp + slot).value_or(0);
    return walk.registers[source];
  };
  const uintptr_t bytecode = walk.stack.Load(frame.fp + layout.bytecode_pointer).value_or(0);
  const bool has_bytecode = pushed(layout.bytecode_pointer);
  walk.Push(
      methods_.InterpretedFrame(value(layout.method, kMethodRegister), has_bytecode ? bytecode : 0,
                                frame.pc.after_call() ? 0 : walk.registers[kBytecodeRegister]));

  // The caller's frame was extended for this method's locals; this is its sp from before.
  const uintptr_t sender_sp = value(layout.sender_sp, sites_.interpreter().sender_sp_register());
  // A caller that has been overlapped is found by its fp.
  if (caller->sp - sender_sp > kLargestOverlap) caller->sp = sender_sp;
  if (caller->sp < frame.fp || caller->sp > walk.stack.end()) return Step::Broken(kInInterpreter);
  return MoveTo(walk, caller, kInInterpreter);
}

Step TableWalker::StepFrameless(Walk& walk, const InterpreterMap::Stretch& stretch) {
  const bool entering = stretch.part == InterpreterMap::Part::kEntry && !walk.frame.pc.after_call();
  const wire::FrameId method = entering
                                   ? methods_.InterpretedFrame(walk.registers[kMethodRegister], 0)
                                   : wire::FrameId::kUnknown;
  walk.Push(method != wire::FrameId::kUnknown ? method : names_.StubFrame("Interpreter"));
  return MoveTo(walk, search_.FromInterpreter(walk, stretch), "interpreter entry or exit");
}

ProgramCounter TableWalker::OriginalPc(const FrameContext& frame, const Site& site,
                                       const unwind::MemoryCopy& stack) const {
  const auto slot = sites_.code().Get<int32_t>(site.blob + layout_.nmethod.original_pc);
  return ProgramCounter::AfterCall(stack.Load(frame.sp + slot).value_or(0));
}

Step TableWalker::StepDeoptimised(Walk& walk, const Site& site) {
  const ProgramCounter pc = OriginalPc(walk.frame, site, walk.stack);
  const auto original = sites_.Find(pc);
  if (!original || original->blob != site.blob || original->kind != CodeKind::kCompiled) {
    return Step::Broken("deoptimised frame");
  }
  walk.frame.pc = pc;
  return StepBlob(walk, *original);
}

// Native code has called Java here. Its JavaCallWrapper keeps the anchor from before the call.
Step TableWalker::StepEntry(Walk& walk) {
  const Layout::Calls& layout = layout_.calls;
  const auto wrapper = walk.stack.Load(walk.frame.fp + layout.entry_frame_wrapper);
  const auto anchor = wrapper && *wrapper > walk.frame.fp
                          ? walk.stack.Load<Anchor>(*wrapper + layout.wrapper_anchor)
                          : std::nullopt;
  if (!anchor) return Step::Broken("call stub");
  ProgressOf(walk).anchor = *anchor;
  ProgressOf(walk).past_outermost_java_frame = anchor->sp == 0;
  return MoveTo(walk, unwind::CallerOf(walk.frame, Rule::FramePointer(), walk.stack), "call stub");
}

Step TableWalker::StepBlob(Walk& walk, const Site& site) {
  sites_.CountSample(site);
  const size_t depth = walk.frames.size();
  for (const wire::FrameId frame : sites_.FramesOf(site)) walk.Push(frame);
  const auto caller =
      site.rule ? unwind::CallerOf(walk.frame, *site.rule, walk.stack, walk.live_registers())
                : search_.FromBlob(walk, site);
  if (caller && site.kind == CodeKind::kNativeWrapper && !walk.frame.pc.after_call()) {
    ProgressOf(walk).leaf_wrapper_return = caller->pc.address();
  }
  // An epilog belongs to no inlined method, whatever code comes after it.
  if (caller && site.frame_count > 1 && !walk.truncated &&
      caller->sp - walk.frame.sp < site.frame_bytes) {
    walk.frames[depth] = walk.frames[walk.frames.size() - 1];
    walk.frames.Truncate(depth + 1);
  }
  return MoveTo(walk, caller, ReasonFor(site.kind));
}

bool TableWalker::Resume(Walk& walk) {
  if (!walk.frame.pc.after_call() && !sites_.code().Contains(walk.frame.pc.address())) {
    if (const auto caller = assembly_.CallerOf(walk)) {
      walk.frame = *caller;
      return true;
    }
  }
  const Anchor anchor = std::exchange(ProgressOf(walk).anchor, {});
  if (anchor.sp <= walk.frame.sp) return false;
  const uintptr_t pc = anchor.pc != 0 ? anchor.pc : walk.stack.Load(anchor.sp - kWord).value_or(0);
  const FrameContext frame{ProgramCounter::AfterCall(pc), anchor.sp, anchor.fp};
  if (!sites_.Find(frame.pc)) return false;
  // Native frames may have been passed over.
  if (walk.frames.empty() || walk.frames.view().back() != wire::FrameId::kUnknown) {
    walk.Push(wire::FrameId::kUnknown);
  }
  walk.frame = frame;
  return true;
}

Step TableWalker::EndWalk(Walk& walk, Step ending) {
  const bool whole = progress_ && progress_->past_outermost_java_frame && !walk.truncated;
  progress_.reset();
  return whole ? Step::Root() : ending;
}

}  // namespace hotwick::hotspot
