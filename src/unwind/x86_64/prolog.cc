#include "unwind/prolog.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <string_view>

namespace hotwick::unwind {

Rule PrologRule(const Memory& memory, uintptr_t begin, uintptr_t address) {
  constexpr int32_t kWord = 8;
  constexpr int32_t kLargestFrame = 1 << 24;
  std::array<char, 48> bytes{};
  // Only whole instructions before `address` have run.
  std::string_view code(bytes.data(), std::min<uintptr_t>(address - begin, bytes.size()));
  if (!memory.Read(begin, bytes.data(), code.size())) code = {};
  const auto take = [&](std::string_view opcode, size_t operand_bytes = 0) {
    const bool found = code.starts_with(opcode) && code.size() >= opcode.size() + operand_bytes;
    if (found) code.remove_prefix(opcode.size());
    return found;
  };
  const auto is_push = [&](size_t at) { return at < code.size() && (code[at] & 0xf8) == 0x50; };

  Rule rule = Rule::JustCalled();
  take("\xf3\x0f\x1e\xfa");  // endbr64
  for (int32_t size = 0;; rule.cfa_offset += size) {
    if (take("\x55")) {
      size = kWord;
      rule.fp = Rule::Fp::kAtCfa;
      rule.fp_offset = -rule.cfa_offset - kWord;
    } else if (is_push(0) || (code.starts_with('\x41') && is_push(1))) {
      size = kWord;
      code.remove_prefix(is_push(0) ? 1 : 2);
    } else if (take("\x48\x83\xec", 1)) {
      size = static_cast<uint8_t>(code[0]);
      code.remove_prefix(1);
    } else if (take("\x48\x81\xec", sizeof(size))) {
      std::memcpy(&size, code.data(), sizeof(size));
      size = std::clamp(size, 0, kLargestFrame);
      code.remove_prefix(sizeof(size));
    } else {
      if (take("\x48\x89\xe5") || take("\x48\x8b\xec")) rule.base = kFramePointer;
      return rule;
    }
  }
}

}  // namespace hotwick::unwind
