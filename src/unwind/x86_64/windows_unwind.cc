#include "unwind/windows_unwind.h"

#include <array>
#include <span>

#include "unwind/instructions.h"

namespace hotwick::unwind {
namespace {

constexpr uint8_t kRbp = 5;  // As instructions number it.
constexpr uint8_t kVersionMask = 7;
constexpr int64_t kLargestFrame = int64_t{1} << 30;

struct InfoHeader {
  uint8_t version_and_flags;
  uint8_t prolog_size;
  uint8_t slot_count;
  uint8_t frame;  // The register, and above it its distance from the stack pointer in 16 bytes.
};

enum Operation : uint8_t {
  kPush = 0,
  kAllocateLarge = 1,
  kAllocateSmall = 2,
  kSetFrame = 3,
  kSave = 4,
  kSaveFar = 5,
  kSaveVector = 8,
  kSaveVectorFar = 9,
  kSetFrameFar = 11,  // .NET's own, for a frame pointer more than 240 bytes above the stack's.
};

// One instruction of a prolog.
struct Code {
  uint8_t ends_at;
  uint8_t operation;
  uint8_t detail;
  int64_t operand;
};

// How many slots follow the operation's own. None for one that .NET does not emit.
std::optional<size_t> OperandSlots(const Code& code) {
  switch (code.operation) {
    case kPush:
    case kAllocateSmall:
    case kSetFrame:
      return 0;
    case kAllocateLarge:
      return code.detail == 0 ? 1 : 2;
    case kSave:
    case kSaveVector:
      return 1;
    case kSaveFar:
    case kSaveVectorFar:
    case kSetFrameFar:
      return 2;
    default:
      return std::nullopt;
  }
}

std::optional<Code> TakeCode(std::span<const uint16_t>& slots) {
  Code code{static_cast<uint8_t>(slots[0]), static_cast<uint8_t>((slots[0] >> 8) & 15),
            static_cast<uint8_t>(slots[0] >> 12), 0};
  const auto operands = OperandSlots(code);
  if (!operands || *operands >= slots.size()) return std::nullopt;
  if (*operands == 1) code.operand = int64_t{slots[1]} * 8;
  if (*operands == 2) code.operand = slots[1] + (int64_t{slots[2]} << 16);
  slots = slots.subspan(1 + *operands);
  return code;
}

// Undoes a prolog, last instruction first. Positions count from `base_`.
class PrologUndoer {
 public:
  bool Undo(const Code& code, const InfoHeader& header) {
    switch (code.operation) {
      case kPush:
        if (code.detail == kRbp) saved_fp_ = top_;
        top_ += 8;
        return true;
      case kAllocateSmall:
        top_ += (int64_t{code.detail} + 1) * 8;
        return true;
      case kAllocateLarge:
        top_ += code.operand;
        return true;
      case kSetFrame:
      case kSetFrameFar:
        if ((header.frame & 15) != kRbp || saved_fp_) return false;
        base_ = kFramePointer;
        top_ = -16 * (code.operation == kSetFrame ? header.frame >> 4 : code.operand);
        return true;
      case kSave:
      case kSaveFar:
        if (code.detail == kRbp) saved_fp_ = top_ + code.operand;
        return true;
      default:
        return true;
    }
  }

  std::optional<Rule> rule() const {
    const int64_t cfa = top_ + 8;
    if (cfa <= 0 || cfa > kLargestFrame) return std::nullopt;
    return Rule{.base = base_,
                .fp = saved_fp_ ? Rule::Fp::kAtCfa : Rule::Fp::kKept,
                .cfa_offset = static_cast<int32_t>(cfa),
                .fp_offset = saved_fp_ ? static_cast<int32_t>(*saved_fp_ - cfa) : 0};
  }

 private:
  Register base_ = kStackPointer;
  int64_t top_ = 0;
  std::optional<int64_t> saved_fp_;
};

std::optional<Rule> RuleOutsideEpilogs(const Memory& memory, uintptr_t base,
                                       RuntimeFunction function, uintptr_t offset) {
  constexpr int kLongestChain = 4;
  constexpr uint8_t kChained = 4 << 3;
  PrologUndoer undoer;
  for (int link = 0; link < kLongestChain; ++link) {
    const uintptr_t first_slot = base + function.unwind_info + sizeof(InfoHeader);
    const auto header = memory.Load<InfoHeader>(first_slot - sizeof(InfoHeader));
    if (!header || (header->version_and_flags & kVersionMask) != 1) return std::nullopt;
    std::array<uint16_t, 256> storage;
    std::span<const uint16_t> slots(storage.data(), header->slot_count);
    if (!slots.empty() && !memory.Read(first_slot, storage.data(), slots.size_bytes())) break;
    while (!slots.empty()) {
      const auto code = TakeCode(slots);
      if (!code || (code->ends_at <= offset && !undoer.Undo(*code, *header))) return std::nullopt;
    }
    if ((header->version_and_flags & kChained) == 0) return undoer.rule();
    // Cold code refers to the hot part, whose prolog has run to its end.
    const size_t padded_slots = (header->slot_count + 1U) & ~1U;
    const auto parent = memory.Load<RuntimeFunction>(first_slot + 2 * padded_slots);
    if (!parent) break;
    function = *parent;
    offset = UINTPTR_MAX;
  }
  return std::nullopt;
}

}  // namespace

constinit const size_t kRuntimeFunctionBytes = sizeof(RuntimeFunction);

std::optional<RuntimeFunction> ReadRuntimeFunction(const Memory& memory, uintptr_t /*base*/,
                                                   uintptr_t address) {
  return memory.Load<RuntimeFunction>(address);
}

bool IsUnwindInfo(const Memory& memory, uintptr_t address) {
  return (memory.Load<uint8_t>(address).value_or(0) & kVersionMask) == 1;
}

std::optional<Rule> WindowsRuleAt(const Memory& memory, uintptr_t base,
                                  const RuntimeFunction& function, ProgramCounter pc) {
  const uintptr_t begin = base + function.begin;
  if (!pc.after_call()) {
    if (const auto rule = EpilogRule(memory, pc.address(), begin, base + function.end)) return rule;
  }
  return RuleOutsideEpilogs(memory, base, function, pc.address() - begin);
}

}  // namespace hotwick::unwind
