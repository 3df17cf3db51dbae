#include "agent/hotspot/thread_fields.h"

#include <span>

#include "agent/hotspot/arm64/machine.h"

namespace hotwick::hotspot {
namespace {

constexpr uint8_t kThread = 28;  // Generated code keeps it in x28.

std::optional<Instruction> LoadFromThreadAt(const unwind::Memory& code, uintptr_t address) {
  const auto load = Decode(code, address);
  if (!load || load->kind != Instruction::Kind::kLoad || load->base != kThread) return std::nullopt;
  return load;
}

}  // namespace

// The barrier starts by loading sp from it, by way of another register.
std::optional<uintptr_t> ContinuationEntryField(const unwind::Memory& code,
                                                uintptr_t return_barrier) {
  const auto load = LoadFromThreadAt(code, return_barrier);
  const auto move = Decode(code, return_barrier + kInstructionBytes);
  if (!load || !move || !move->Adds(kSpNumber, load->target)) return std::nullopt;
  return load->immediate;
}

// At each branch, a load of it and `tbnz` on its bit 0 choose between two tables of bytecodes.
std::optional<uintptr_t> PollFieldIn(std::string_view interpreter) {
  constexpr uint32_t kTestMask = 0xfff8001f;
  constexpr uint32_t kTestOfLowestBit = 0x37000000;
  const unwind::MemoryCopy code(0, std::as_bytes(std::span(interpreter)));
  std::optional<uintptr_t> field;
  for (uintptr_t at = 0; at < interpreter.size(); at += kInstructionBytes) {
    const auto load = LoadFromThreadAt(code, at);
    const uint32_t next = code.Load<uint32_t>(at + kInstructionBytes).value_or(0);
    if (!load || (next & kTestMask) != (kTestOfLowestBit | load->target)) continue;
    const auto offset = static_cast<uintptr_t>(load->immediate);
    if (field.value_or(offset) != offset) return std::nullopt;
    field = offset;
  }
  return field;
}

}  // namespace hotwick::hotspot
