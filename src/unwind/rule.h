#pragma once

#include <cstdint>
#include <optional>

#include "unwind/context.h"
#include "unwind/memory.h"
#include "unwind/registers.h"

namespace hotwick::unwind {

// How to get from a frame to its caller, at one instruction. The CFA is the caller's stack
// pointer.
struct Rule {
  enum class Cfa : uint8_t {
    kOffset,     // base + cfa_offset
    kLoaded,     // *(base + cfa_offset), in a frame that realigns the stack
    kSignal,     // The frame is the kernel's signal trampoline.
    kOutermost,  // There is no caller.
  };
  enum class Fp : uint8_t {
    kKept,
    kAtCfa,  // *(CFA + fp_offset)
    kAtFp,   // *(fp + fp_offset)
  };

  static constexpr int32_t kPushedByCall = -8;
  // Only the registers of an interrupted frame can give this one.
  static constexpr int32_t kInLinkRegister = INT32_MAX;

  Cfa cfa = Cfa::kOffset;
  Register base = kStackPointer;
  Fp fp = Fp::kKept;
  int32_t cfa_offset = 0;
  int32_t fp_offset = 0;
  // From the CFA. Where calls push, any other place means that no call made this frame: a fault
  // handler built it by hand, below the red zone, with the address of the faulting instruction.
  int32_t return_offset = kPushedByCall;

  // At a function's first instruction, and in a leaf that pushes nothing.
  static constexpr Rule JustCalled() {
    return kHasLinkRegister ? Rule{.return_offset = kInLinkRegister} : Rule{.cfa_offset = 8};
  }
  // In a frame that begins with the return address and the frame pointer, which points there.
  static constexpr Rule FramePointer() {
    return {.base = kFramePointer, .fp = Fp::kAtCfa, .cfa_offset = 16, .fp_offset = -16};
  }

  constexpr bool uses_link_register() const {
    return kHasLinkRegister && return_offset == kInLinkRegister;
  }
  constexpr bool operator==(const Rule&) const = default;
};

// Each of these moves `frame` to its caller, or is false and leaves it. They work in place, as a
// copy of a frame that has just been made stalls the processor.

// The caller is at `cfa`, and the rest of `rule` holds.
[[gnu::always_inline]] inline bool MoveToCfa(uintptr_t cfa, FrameContext& frame, const Rule& rule,
                                             const MemoryCopy& stack) {
  uintptr_t address = 0;
  uintptr_t fp = frame.fp;
  if (cfa <= frame.sp || !stack.Read(cfa + rule.return_offset, &address, sizeof(address))) {
    return false;
  }
  const uintptr_t fp_slot = (rule.fp == Rule::Fp::kAtCfa ? cfa : frame.fp) + rule.fp_offset;
  if (rule.fp != Rule::Fp::kKept && !stack.Read(fp_slot, &fp, sizeof(fp))) return false;
  const bool called = kHasLinkRegister || rule.return_offset == Rule::kPushedByCall;
  frame.pc = called ? ProgramCounter::AfterCall(WithoutSignature(address))
                    : ProgramCounter::Interrupted(address);
  frame.sp = cfa;
  frame.fp = fp;
  return true;
}

bool MoveByRareRule(FrameContext& frame, const Rule& rule, const MemoryCopy& stack,
                    const Registers* registers);

// The caller is higher on the stack, unless the link register led to it. There is none when a read
// fails or `rule` has none. `registers` may be null; only an interrupted frame has them.
[[gnu::always_inline]] inline bool MoveToCaller(FrameContext& frame, const Rule& rule,
                                                const MemoryCopy& stack,
                                                const Registers* registers = nullptr) {
  if (rule.cfa != Rule::Cfa::kOffset || rule.uses_link_register() ||
      (rule.base != kStackPointer && rule.base != kFramePointer)) {
    return MoveByRareRule(frame, rule, stack, registers);
  }
  const uintptr_t base = rule.base == kStackPointer ? frame.sp : frame.fp;
  return MoveToCfa(base + rule.cfa_offset, frame, rule, stack);
}

inline std::optional<FrameContext> CallerOf(FrameContext frame, const Rule& rule,
                                            const MemoryCopy& stack,
                                            const Registers* registers = nullptr) {
  return MoveToCaller(frame, rule, stack, registers) ? std::optional(frame) : std::nullopt;
}

// Where the kernel's signal frame keeps its mcontext_t, from the trampoline's stack pointer.
inline constexpr size_t kSignalContextOffset =
    kSignalUserContextOffset + offsetof(ucontext_t, uc_mcontext);

// The registers that the signal trampoline at `frame` will restore.
std::optional<Registers> InterruptedRegisters(const FrameContext& frame, const MemoryCopy& stack);

}  // namespace hotwick::unwind
