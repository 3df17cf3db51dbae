#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace hotwick::symbols {

struct Instruction {
  size_t size;
  std::string text;  // On x86-64, in Intel's syntax.
};

// The instruction that `bytes` begin with. None if there is none, or Capstone is absent.
std::optional<Instruction> Disassemble(std::span<const uint8_t> bytes, uint64_t address);

}  // namespace hotwick::symbols
