#include "agent/hotspot/thread_fields.h"

#include <span>

#include "agent/hotspot/x86_64/machine.h"
#include "base/text.h"

namespace hotwick::hotspot {
namespace {

constexpr uint8_t kThread = 15;  // Generated code keeps it in r15.

}  // namespace

// The barrier starts by loading sp from it.
std::optional<uintptr_t> ContinuationEntryField(const unwind::Memory& code,
                                                uintptr_t return_barrier) {
  const auto load = Decode(code, return_barrier);
  if (!load || load->opcode != 0x8b || load->reg != kRsp || load->base != kThread) {
    return std::nullopt;
  }
  return load->displacement;
}

// At each branch, `test byte [r15 + field], 1` chooses between two tables of bytecodes.
std::optional<uintptr_t> PollFieldIn(std::string_view interpreter) {
  constexpr std::string_view kTest = "\x41\xf6";
  constexpr std::string_view kChoice = "\x74\x0c\x49\xba";  // jz over a load of r10, and a jump.
  const unwind::MemoryCopy code(0, std::as_bytes(std::span(interpreter)));
  std::optional<uintptr_t> field;
  for (size_t at = 0; (at = interpreter.find(kTest, at)) != std::string_view::npos; ++at) {
    const auto test = Decode(code, at);
    if (!test || test->operation() != 0 || test->base != kThread || test->immediate != 1 ||
        !base::Tail(interpreter, at + test->size).starts_with(kChoice)) {
      continue;
    }
    const auto offset = static_cast<uintptr_t>(test->displacement);
    if (field.value_or(offset) != offset) return std::nullopt;
    field = offset;
  }
  return field;
}

}  // namespace hotwick::hotspot
