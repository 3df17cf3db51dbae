#pragma once

// What the runtime's code and memory look like on arm64.

#include <sys/ucontext.h>

#include <cstdint>
#include <cstring>
#include <string_view>

namespace hotwick::agent::coreclr {

// Of a JIT-compiled method.
inline constexpr uintptr_t kCodeAlignment = 8;

// The kernel maps nothing higher unless it is asked to.
inline constexpr int kAddressBits = 48;

// The runtime's copy of its write barrier begins with an empty function, and then the barrier for
// a reference that is copied.
inline bool BeginsWriteBarrier(std::string_view code) {
  return code.starts_with("\xc0\x03\x5f\xd6\xaf\x85\x40\xf8");  // ret; ldr x15, [x13], #8
}

// A context that the agent has made itself has no floating-point state, nor any other record.
inline bool IsFromSignal(const mcontext_t& context) {
  uint32_t first_record = 0;
  std::memcpy(&first_record, context.__reserved, sizeof(first_record));
  return first_record != 0;
}

}  // namespace hotwick::agent::coreclr
