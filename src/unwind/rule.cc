#include "unwind/rule.h"

namespace hotwick::unwind {
namespace {

std::optional<uintptr_t> CfaOf(const FrameContext& frame, const Rule& rule, const MemoryCopy& stack,
                               const Registers* registers) {
  uintptr_t base = frame.sp;
  if (rule.base == kFramePointer) {
    base = frame.fp;
  } else if (rule.base != kStackPointer) {
    if (registers == nullptr) return std::nullopt;
    base = (*registers)[rule.base];
  }
  const uintptr_t address = base + rule.cfa_offset;
  return rule.cfa == Rule::Cfa::kLoaded ? stack.Load(address) : address;
}

// The caller may have the same sp. It is no interrupted frame, so its own step goes up the stack.
bool MoveByLinkRegister(uintptr_t cfa, FrameContext& frame, const Rule& rule,
                        const MemoryCopy& stack, const Registers* registers) {
  if (registers == nullptr || frame.pc.after_call() || cfa < frame.sp) return false;
  const uintptr_t address = WithoutSignature((*registers)[kReturnAddress]);
  const uintptr_t fp_slot = (rule.fp == Rule::Fp::kAtCfa ? cfa : frame.fp) + rule.fp_offset;
  const auto fp = rule.fp == Rule::Fp::kKept ? frame.fp : stack.Load(fp_slot);
  if (address == 0 || !fp) return false;
  frame = {ProgramCounter::AfterCall(address), cfa, *fp};
  return true;
}

}  // namespace

bool MoveByRareRule(FrameContext& frame, const Rule& rule, const MemoryCopy& stack,
                    const Registers* registers) {
  if (rule.cfa == Rule::Cfa::kOutermost) return false;
  if (rule.cfa == Rule::Cfa::kSignal) {
    const auto interrupted = InterruptedRegisters(frame, stack);
    if (!interrupted || interrupted->frame().sp <= frame.sp) return false;
    frame = interrupted->frame();
    return true;
  }
  const auto cfa = CfaOf(frame, rule, stack, registers);
  if (!cfa) return false;
  return rule.uses_link_register() ? MoveByLinkRegister(*cfa, frame, rule, stack, registers)
                                   : MoveToCfa(*cfa, frame, rule, stack);
}

std::optional<Registers> InterruptedRegisters(const FrameContext& frame, const MemoryCopy& stack) {
  const auto context = stack.Load<mcontext_t>(frame.sp + kSignalContextOffset);
  if (!context) return std::nullopt;
  return Registers::FromSignal(*context);
}

}  // namespace hotwick::unwind
