#pragma once

// The registers of x86-64, and what Linux and the C library keep where.

#include <sys/ucontext.h>

#include <array>
#include <cstddef>
#include <cstdint>

namespace hotwick::unwind {

// Numbered as in DWARF.
// clang-format off
enum class Register : uint8_t {
  kRax, kRdx, kRcx, kRbx, kRsi, kRdi, kRbp, kRsp, kR8, kR9, kR10, kR11, kR12, kR13, kR14, kR15, kRip,
};
// clang-format on

inline constexpr Register kStackPointer = Register::kRsp;
inline constexpr Register kFramePointer = Register::kRbp;
inline constexpr Register kProgramCounter = Register::kRip;
inline constexpr Register kReturnAddress = Register::kRip;  // Its column in unwind tables.
inline constexpr size_t kRegisterCount = 17;

// A call pushes its return address.
inline constexpr bool kHasLinkRegister = false;

// Leaf code may keep data this far below the stack pointer.
inline constexpr size_t kRedZoneBytes = 128;

// The kernel's signal frame, from the trampoline's stack pointer. Its context ends with a mask of
// one word.
inline constexpr size_t kSignalUserContextOffset = 0;
inline constexpr size_t kSignalInfoOffset = offsetof(ucontext_t, uc_sigmask) + sizeof(uint64_t);

// Where to begin to search a thread's control block, from the thread pointer.
inline constexpr int32_t kControlBlockOffset = 0;

inline uintptr_t SavedValue(const mcontext_t& context, size_t number) {
  constexpr std::array<uint8_t, kRegisterCount> kSlots = {
      REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
      REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
  return context.gregs[kSlots[number]];
}

inline uint64_t SavedFlags(const mcontext_t& context) { return context.gregs[REG_EFL]; }

inline void SetStackPointer(mcontext_t& context, uintptr_t sp) {
  context.gregs[REG_RSP] = static_cast<greg_t>(sp);
}

// `syscall` leaves its return address in rcx. A call that will restart points back at itself.
template <typename IsReadable>
bool IsLeavingSystemCall(const mcontext_t& context, IsReadable /*is_readable*/) {
  const uintptr_t distance = context.gregs[REG_RCX] - context.gregs[REG_RIP];
  return distance == 0 || distance == 2;
}

// Return addresses are never signed.
inline uintptr_t WithoutSignature(uintptr_t return_address) { return return_address; }

// Sets pc, sp and fp as if a signal had interrupted the function that this is inlined in.
[[gnu::always_inline]] inline void CaptureFrame(mcontext_t& context) {
  asm volatile("mov %%rsp, %1; mov %%rbp, %2; lea 0(%%rip), %0"
               : "=a"(context.gregs[REG_RIP]), "=c"(context.gregs[REG_RSP]),
                 "=d"(context.gregs[REG_RBP]));
}

// glibc and musl both put the thread's control block just above its stack.
inline uintptr_t ThreadPointer() {
  uintptr_t pointer = 0;
  asm("mov %%fs:0, %0" : "=r"(pointer));
  return pointer;
}

}  // namespace hotwick::unwind
