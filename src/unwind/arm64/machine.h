#pragma once

// The registers of arm64, and what Linux and the C library keep where.

#include <sys/ucontext.h>

#include <csignal>
#include <cstddef>
#include <cstdint>

namespace hotwick::unwind {

// Numbered as in DWARF, where 0 to 30 are x0 to x30.
enum class Register : uint8_t { kX29 = 29, kX30, kSp, kPc };

inline constexpr Register kStackPointer = Register::kSp;
inline constexpr Register kFramePointer = Register::kX29;
inline constexpr Register kProgramCounter = Register::kPc;
inline constexpr Register kReturnAddress = Register::kX30;  // Its column in unwind tables.
inline constexpr size_t kRegisterCount = 33;

// A call leaves its return address in kReturnAddress.
inline constexpr bool kHasLinkRegister = true;

inline constexpr size_t kRedZoneBytes = 0;

// The kernel's signal frame, from the trampoline's stack pointer.
inline constexpr size_t kSignalUserContextOffset = sizeof(siginfo_t);
inline constexpr size_t kSignalInfoOffset = 0;

// Where to begin to search a thread's control block, which ends at the thread pointer.
inline constexpr int32_t kControlBlockOffset = -2048;

inline constexpr uint32_t kSupervisorCall = 0xd4000001;  // svc #0

inline uintptr_t SavedValue(const mcontext_t& context, size_t number) {
  if (number == static_cast<size_t>(kProgramCounter)) return context.pc;
  return number == static_cast<size_t>(kStackPointer) ? context.sp : context.regs[number];
}

inline uint64_t SavedFlags(const mcontext_t& context) { return context.pstate; }

inline void SetStackPointer(mcontext_t& context, uintptr_t sp) { context.sp = sp; }

// Only the code tells, though x8 still has the call's number. A call that will restart points back
// at itself.
template <typename IsReadable>
bool IsLeavingSystemCall(const mcontext_t& context, IsReadable is_readable) {
  constexpr uint64_t kMostCalls = 1024;
  const auto is_call = [&](uintptr_t address) {
    return is_readable(address) && *reinterpret_cast<const uint32_t*>(address) == kSupervisorCall;
  };
  return static_cast<uint32_t>(context.regs[8]) < kMostCalls &&
         (is_call(context.pc - sizeof(uint32_t)) || is_call(context.pc));
}

// Code that authenticates pointers saves its return address with a signature in the top bits.
inline uintptr_t WithoutSignature(uintptr_t return_address) {
  // This is xpaclri, which does nothing on a processor that cannot sign.
  asm("mov x30, %0; hint #7; mov %0, x30" : "+r"(return_address) : : "x30");
  return return_address;
}

// Sets pc, sp, fp and lr as if a signal had interrupted the function that this is inlined in.
[[gnu::always_inline]] inline void CaptureFrame(mcontext_t& context) {
  asm volatile("stp x29, x30, [%2]; mov %1, sp; adr %0, ."
               : "=r"(context.pc), "=r"(context.sp)
               : "r"(&context.regs[29])
               : "memory");
}

// glibc and musl both put the thread's control block just above its stack.
inline uintptr_t ThreadPointer() {
  uintptr_t pointer = 0;
  asm("mrs %0, tpidr_el0" : "=r"(pointer));
  return pointer;
}

}  // namespace hotwick::unwind
