#include <array>

#include "unwind/arm64/decoder.h"
#include "unwind/eh_frame.h"

namespace hotwick::unwind {

// A stub loads x17 by way of x16, and jumps there. It may be a landing pad, and may authenticate.
std::optional<Rule> LinkageStubRule(const Memory& memory, uintptr_t instruction) {
  constexpr uint8_t kFirstScratch = 16;
  constexpr uint8_t kSecondScratch = 17;
  constexpr uintptr_t kLongest = 6;
  for (uintptr_t index = 0; index < kLongest; ++index) {
    const auto next = arm64::Decode(memory, instruction + index * arm64::kInstructionBytes);
    if (!next) break;
    if (next->changes_flow()) {
      if (next->kind != arm64::Instruction::Kind::kIndirectJump) break;
      if (next->base != kFirstScratch && next->base != kSecondScratch) break;
      return Rule::JustCalled();
    }
    if (next->StackChange() != 0) break;
  }
  return std::nullopt;
}

bool IsSignalReturn(const Memory& memory, uintptr_t address) {
  constexpr uint32_t kChooseSigreturn = 0xd2801168;  // mov x8, #139
  return memory.Load<std::array<uint32_t, 2>>(address) ==
         std::array{kChooseSigreturn, kSupervisorCall};
}

}  // namespace hotwick::unwind
