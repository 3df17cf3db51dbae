#pragma once

// What the runtime's code and memory look like on x86-64.

#include <sys/ucontext.h>

#include <cstdint>
#include <string_view>

namespace hotwick::agent::coreclr {

// Of a JIT-compiled method.
inline constexpr uintptr_t kCodeAlignment = 16;

// The kernel maps nothing higher unless it is asked to.
inline constexpr int kAddressBits = 47;

// The runtime's copy of its write barrier begins with an empty function, and the store follows
// within a few instructions.
inline bool BeginsWriteBarrier(std::string_view code) {
  constexpr std::string_view kStore = "\x48\x89\x37";  // mov [rdi], rsi
  return code.starts_with('\xc3') && code.find(kStore) != std::string_view::npos;
}

// A context that the agent has made itself has no floating-point state.
inline bool IsFromSignal(const mcontext_t& context) { return context.fpregs != nullptr; }

}  // namespace hotwick::agent::coreclr
