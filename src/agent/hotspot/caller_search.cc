#include "agent/hotspot/caller_search.h"

namespace hotwick::hotspot {
namespace {

using Stop = Lookahead::Stop;
using unwind::Rule;

Rule CompleteFrame(const Site& site, int32_t pushed = 0) {
  return {.fp = Rule::Fp::kAtCfa,
          .cfa_offset = static_cast<int32_t>(site.frame_bytes) + pushed,
          .fp_offset = Rule::FramePointer().fp_offset};
}

// Compiled code keeps any value in fp, and some outer frame's would pass for this one's.
bool HasNearFp(const agent::Walk& walk, const Site& site) {
  constexpr uintptr_t kMostPushed = 256;
  return site.frame_bytes > 0 && walk.frame.fp - walk.frame.sp < site.frame_bytes + kMostPushed;
}

// What a preserved register held before the frames below this one were called: it is still there,
// or they have saved it. `meaning_of` is 0 for a word that cannot be it. Their frames hold stale
// words too, so all that can be it must mean the same.
template <typename MeaningOf>
Value AcrossHelpers(const agent::Walk& walk, unwind::Register name, MeaningOf meaning_of) {
  if (meaning_of(walk.registers[name]) != 0)
    return {walk.registers[name], 0, Value::Origin::kOther};
  Value found;
  for (uintptr_t slot = walk.stack.start(); slot < walk.frame.sp; slot += sizeof(slot)) {
    const auto word = walk.stack.Load(slot);
    if (!word) return {};
    const uintptr_t meaning = meaning_of(*word);
    if (meaning == 0) continue;
    if (found.known() && meaning != meaning_of(found.number)) return {};
    found = {*word, 0, Value::Origin::kOther};
  }
  return found;
}

}  // namespace

CallerSearch::Found CallerSearch::FromBlob(const agent::Walk& walk, const Site& site) {
  const bool waiting = walk.frame.pc.after_call();
  // A wrapper pushes its arguments around some calls, but always has a frame pointer.
  if (waiting && site.kind == CodeKind::kNativeWrapper && HasNearFp(walk, site)) {
    if (const Found found = ByRule(walk, Rule::FramePointer())) return found;
  }
  // The JVM's own walks rely on a stub's frame size wherever that stub has called out.
  if (waiting && site.kind != CodeKind::kCompiled && site.frame_bytes > 0) {
    const int32_t pushed = PushedForCall(sites_.code(), walk.frame.pc.address());
    if (const Found found = ByRule(walk, CompleteFrame(site, pushed))) return found;
  }
  const uintptr_t end = site.blob + sites_.code().Get<uint32_t>(site.blob + layout_.blob.size);
  lowest_sp_ = walk.frame.sp;
  ahead_.Start(walk.frame, walk.live_registers(), walk.stack, {site.blob, end});
  while (const auto stop = ahead_.Next()) {
    const auto caller = AtStop(*stop, site);
    if (!caller) continue;
    const auto rule = caller->RuleFrom(walk.frame);
    // An adapter's rule depends on who has called it.
    if (rule && site.kind != CodeKind::kAdapter) sites_.RememberRule(walk.frame.pc, *rule);
    return caller->frame();
  }
  return ByGuessing(walk, site);
}

std::optional<Caller> CallerSearch::AtStop(Stop stop, const Site& site) {
  const auto real = [&](const Caller& caller) {
    return IsReal(caller) ? std::optional(caller) : std::nullopt;
  };
  if (stop == Stop::kReturn) {
    const Caller caller = ahead_.CallerAtTop();
    // Stubs are also called from the JVM's C++ code.
    const bool to_native = site.kind == CodeKind::kStub && caller.frame() &&
                           caller.sp.number >= lowest_sp_ && caller.pc.number >= base::kPageSize &&
                           !sites_.code().Contains(caller.pc.number);
    return to_native ? caller : real(caller);
  }
  if (stop == Stop::kEnd) return std::nullopt;
  if (site.kind == CodeKind::kCompiled) {
    // An indirect jump is a switch here.
    if (stop == Stop::kCall && !sites_.IsCallSite(site.blob, ahead_.pc())) return std::nullopt;
    return real(ahead_.CallerAbove(site.frame_bytes));
  }
  if (stop == Stop::kCall) {
    if (site.in_nmethod() || site.frame_bytes == 0) return std::nullopt;
    return real(ahead_.CallerAbove(site.frame_bytes));
  }
  if (site.kind == CodeKind::kAdapter) return real(WithSenderSp(ahead_.CallerAtTop()));
  if (site.kind == CodeKind::kExceptionStub) {
    return real(ahead_.Returning(ahead_.reg(kThrowerNumber)));
  }
  return real(ahead_.CallerAtTop());
}

CallerSearch::Found CallerSearch::ByGuessing(const agent::Walk& walk, const Site& site) {
  const CodeCache& code = sites_.code();
  const uintptr_t complete = code.Locate(site.blob, layout_.blob.code) +
                             code.Get<int16_t>(site.blob + layout_.blob.frame_complete);
  if (site.frame_bytes > 0 && walk.frame.pc.address() > complete) {
    if (const Found found = ByRule(walk, CompleteFrame(site))) return found;
  }
  if (!walk.frame.pc.after_call()) {
    if (const Found found = ByRule(walk, Rule::JustCalled())) return found;
  }
  if (site.kind == CodeKind::kCompiled || !HasNearFp(walk, site)) return std::nullopt;
  return ByRule(walk, Rule::FramePointer());
}

CallerSearch::Found CallerSearch::ByRule(const agent::Walk& walk, const Rule& rule) {
  const Found caller = unwind::CallerOf(walk.frame, rule, walk.stack, walk.live_registers());
  return caller && sites_.IsReturnAddress(caller->pc.address()) ? caller : std::nullopt;
}

CallerSearch::Found CallerSearch::FromInterpreter(const agent::Walk& walk,
                                                  const InterpreterMap::Stretch& stretch) {
  lowest_sp_ = walk.frame.sp;
  ahead_.Start(walk.frame, walk.live_registers(), walk.stack, stretch.range);
  while (const auto stop = ahead_.Next()) {
    if (stop == Stop::kCall) continue;
    if (stop == Stop::kEnd) {
      const Caller caller = WithSenderSp(ahead_.CallerByFp());
      if (IsReal(caller)) return caller.frame();
      continue;
    }
    // A return, an exception, or a jump to other code: OSR code, or a method's slow entry.
    const bool is_exit = stretch.part == InterpreterMap::Part::kExit;
    const Value target = stop == Stop::kIndirectJump ? JumpTarget(walk, is_exit) : Value{};
    for (Caller caller : {ahead_.Returning(target),
                          ahead_.Returning(is_exit ? ahead_.reg(kThrowerNumber) : Value{}),
                          is_exit ? ahead_.CallerAtTop() : WithSenderSp(ahead_.CallerAtTop())}) {
      if (!caller.sp.known()) caller.sp = SenderSpAcrossHelper(walk, caller);
      if (IsReal(caller)) return caller.frame();
    }
  }
  return std::nullopt;
}

Value CallerSearch::JumpTarget(const agent::Walk& walk, bool is_exit) {
  const Value target = ahead_.jump_target();
  return target.known() || is_exit ? target : ReturnAcrossHelper(walk);
}

// A frameless entry, such as Math.sin's, has called a helper, and then jumps to its caller. An
// interpreted one is found by its fp, so any of the interpreter's return addresses will do.
Value CallerSearch::ReturnAcrossHelper(const agent::Walk& walk) {
  const auto parked = ParkedReturnRegister(sites_.code(), ahead_.pc());
  if (!parked || !walk.frame.pc.after_call()) return {};
  const InterpreterMap& interpreter = sites_.interpreter();
  return AcrossHelpers(walk, *parked, [&](uintptr_t word) -> uintptr_t {
    if (interpreter.Contains(word)) return interpreter.FramelessAt(word) ? 0 : 1;
    const auto site = sites_.code().Contains(word)
                          ? sites_.Find(unwind::ProgramCounter::AfterCall(word))
                          : std::nullopt;
    return site && site->is_return_address && site->kind != CodeKind::kStub ? word : 0;
  });
}

// The same for the register with the caller's sp, which an interpreted one does without.
Value CallerSearch::SenderSpAcrossHelper(const agent::Walk& walk, const Caller& caller) const {
  constexpr uintptr_t kLargestArguments = 128;
  if (!caller.pc.known()) return {};
  if (sites_.interpreter().Contains(caller.pc.number))
    return {lowest_sp_, 0, Value::Origin::kOther};
  return AcrossHelpers(walk, sites_.interpreter().sender_sp_register(), [&](uintptr_t word) {
    return word - lowest_sp_ < kLargestArguments ? word : 0;
  });
}

// On the way into the interpreter, arguments pile up below a compiled caller's frame, and a
// register holds that frame's sp. Other callers are found by their fp.
Caller CallerSearch::WithSenderSp(Caller caller) {
  if (!caller.pc.known() || sites_.interpreter().Contains(caller.pc.number)) return caller;
  const auto site = sites_.Find(unwind::ProgramCounter::AfterCall(caller.pc.number));
  if (site && site->in_nmethod())
    caller.sp = ahead_.ValueOf(sites_.interpreter().sender_sp_register());
  return caller;
}

bool CallerSearch::IsReal(const Caller& caller) {
  const auto frame = caller.frame();
  if (!frame || !sites_.IsReturnAddress(frame->pc.address())) return false;
  // Adapters move sp down, and what is then above it is found by fp.
  return frame->sp >= lowest_sp_ || frame->fp >= lowest_sp_;
}

}  // namespace hotwick::hotspot
