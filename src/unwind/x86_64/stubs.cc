#include <array>

#include "unwind/eh_frame.h"

namespace hotwick::unwind {

std::optional<Rule> LinkageStubRule(const Memory& memory, uintptr_t instruction) {
  constexpr uint16_t kJumpThroughPointer = 0x25ff;
  if (memory.Load<uint16_t>(instruction) != kJumpThroughPointer) return std::nullopt;
  return Rule::JustCalled();
}

bool IsSignalReturn(const Memory& memory, uintptr_t address) {
  // mov rax, 15; syscall
  constexpr std::array<uint8_t, 9> kCode = {0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05};
  return memory.Load<std::array<uint8_t, kCode.size()>>(address) == kCode;
}

}  // namespace hotwick::unwind
