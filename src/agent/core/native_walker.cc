#include "agent/core/native_walker.h"

#include <sys/auxv.h>

#include <algorithm>
#include <atomic>

#include "base/clock.h"
#include "unwind/eh_frame.h"
#include "unwind/rule_from_code.h"

namespace hotwick::agent {

using unwind::Rule;

namespace {

constexpr std::string_view kOutsideStack = "native frame outside the stack";

constinit std::atomic<uintptr_t> g_hidden = 0;

// In a program that was linked long ago, as JDK 8's launcher is, `_start` has no unwind rules.
bool IsInProgramStart(unwind::ProgramCounter pc) {
  constexpr uintptr_t kStartBytes = 42;
  return pc.after_call() && pc.instruction() - getauxval(AT_ENTRY) < kStartBytes;
}

constexpr Rule kSignalRule{.cfa = Rule::Cfa::kSignal};

Step StepOutOfSignal(Walk& walk) {
  const auto registers = unwind::InterruptedRegisters(walk.frame, walk.stack);
  if (!registers || !unwind::MoveToCaller(walk.frame, kSignalRule, walk.stack)) {
    return Step::Broken(kOutsideStack);
  }
  walk.registers = *registers;
  return Step::Moved();
}

}  // namespace

void NativeWalker::Hide(uintptr_t function) { g_hidden.store(function); }

void NativeWalker::Refresh() {
  refreshed_ns_ = base::UnixNs();
  if (names_.RenewedSince(renewals_)) sites_.Clear();
  if (!modules_.Refresh()) return;
  tables_.Forget();
  sites_.Clear();
  framings_.Clear();
}

Step NativeWalker::StepOut(Walk& walk) {
  Modules::Module* module = modules_.Find(walk.frame.pc.instruction());
  if (module == nullptr) return Step::NotMine();
  const Site site = SiteAt(*module, walk.frame.pc);
  if (!site.hidden) walk.Push(site.frame);
  if (!site.rule && IsInProgramStart(walk.frame.pc)) return Step::Root();
  if (!site.rule) return Step::Broken("native code without unwind rules");
  if (site.rule->cfa == Rule::Cfa::kOutermost) return Step::Root();
  if (walk.frame.fp == unwind::kLostFp && site.rule->base == unwind::kFramePointer) {
    RecoverFp(*module, walk);
  }
  if (site.rule->uses_link_register() && walk.registers[unwind::kReturnAddress] == 0) {
    RecoverLink(*module, *site.rule, walk);
  }

  if (site.rule->cfa == Rule::Cfa::kSignal) return StepOutOfSignal(walk);
  return unwind::MoveToCaller(walk.frame, *site.rule, walk.stack, walk.live_registers())
             ? Step::Moved()
             : Step::Broken(kOutsideStack);
}

bool NativeWalker::StepOutOfBareTrampoline(Walk& walk) {
  if (!IsSignalTrampoline(walk.frame.pc)) return false;
  walk.Push(names_.StubFrame("signal return"));
  return StepOutOfSignal(walk).outcome == Step::Outcome::kMoved;
}

bool NativeWalker::IsSignalTrampoline(unwind::ProgramCounter pc) {
  Modules::Module* module = modules_.Find(pc.instruction());
  if (module == nullptr) return unwind::IsSignalReturn(tables_, pc.address());
  const auto rule = SiteAt(*module, pc).rule;
  return rule && rule->cfa == Rule::Cfa::kSignal;
}

void NativeWalker::RecoverFp(const Modules::Module& module, Walk& walk) {
  const unwind::ProgramCounter pc = walk.frame.pc;
  const Framing* framing = framings_.Find(pc.instruction());
  if (framing == nullptr) {
    const auto function = unwind::FindInEhFrame(tables_, module.eh_frame_table, pc.instruction());
    if (!function) return;
    if (framings_.full()) framings_.Clear();
    const auto distance = unwind::MeasureFpDistance(tables_, function->start, pc.address());
    framing = framings_.Put(pc.instruction(), {function->start, distance});
    if (framing == nullptr) return;
  }
  walk.frame.fp =
      unwind::FindLostFp(tables_, walk.stack, framing->function, walk.frame.sp, framing->distance)
          .value_or(unwind::kLostFp);
}

void NativeWalker::RecoverLink(const Modules::Module& module, const Rule& rule, Walk& walk) {
  const auto function =
      unwind::FindInEhFrame(tables_, module.eh_frame_table, walk.frame.pc.instruction());
  if (!function) return;
  walk.registers[unwind::kReturnAddress] =
      unwind::FindLostReturn(tables_, walk.stack, function->start, walk.frame.sp + rule.cfa_offset)
          .value_or(0);
}

NativeWalker::Site NativeWalker::SiteAt(Modules::Module& module, unwind::ProgramCounter pc) {
  const uintptr_t instruction = pc.instruction();
  if (const Site* known = sites_.Find(instruction)) return *known;

  auto function = unwind::FindInEhFrame(tables_, module.eh_frame_table, instruction);
  if (unwind::IsSignalReturn(tables_, pc.address())) {
    function = {pc.address(), kSignalRule};
  } else if (!function && module.is_musl) {
    function = {instruction, unwind::RuleFromCode(tables_, pc)};
  } else if (!function) {
    function = {instruction,
                pc.after_call() ? std::nullopt : unwind::LinkageStubRule(tables_, instruction)};
  } else if (function->rule && function->rule->cfa == Rule::Cfa::kSignal) {
    // Its description starts a byte early, because it is "returned to" without a call.
    ++function->start;
  }
  const Site site{names_.NativeFrame(modules_.IdOf(module, names_), function->start - module.bias,
                                     std::max(instruction, function->start) - module.bias),
                  function->rule, function->start == g_hidden.load()};
  if (sites_.full()) sites_.Clear();
  if (site.frame != wire::FrameId::kUnknown) sites_.Put(instruction, site);
  return site;
}

}  // namespace hotwick::agent
