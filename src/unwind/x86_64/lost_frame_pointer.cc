#include "unwind/lost_frame_pointer.h"

#include "unwind/instructions.h"
#include "unwind/x86_64/decoder.h"

namespace hotwick::unwind {
namespace {

using x86::Instruction;
using x86::kRbp;
using x86::kRsp;

constexpr uintptr_t kWord = sizeof(uintptr_t);
constexpr uintptr_t kFrameAlignment = 2 * kWord;
constexpr uintptr_t kLongestFunction = 32 << 10;
constexpr uintptr_t kLongestSearch = 64 << 10;

bool Moves(const Instruction& at, uint8_t from, uint8_t to) {
  return at.wide && ((at.opcode == 0x89 && at.reg == from && at.rm == to) ||
                     (at.opcode == 0x8b && at.rm == from && at.reg == to));
}

bool IsArithmeticOnSp(const Instruction& at, uint8_t operation) {
  return (at.opcode == 0x81 || at.opcode == 0x83) && at.rm == kRsp && at.operation() == operation;
}

// How many bytes the instruction adds to the frame.
uint32_t GrowthBy(const Instruction& at) {
  constexpr uint8_t kAdd = 0;
  constexpr uint8_t kSubtract = 5;
  constexpr uint8_t kPush = 6;
  if (at.opcode >> 3 == 0x50 >> 3 || at.opcode == 0x68 || at.opcode == 0x6a ||
      (at.opcode == 0xff && at.operation() == kPush)) {
    return kWord;
  }
  if (IsArithmeticOnSp(at, kSubtract) && at.immediate > 0) return at.immediate;
  return IsArithmeticOnSp(at, kAdd) && at.immediate < 0 ? 0U - at.immediate : 0;
}

// Aligning the stack, and `alloca` as GCC and as Clang compile it.
bool GrowsByUnknownAmount(const Instruction& at) {
  constexpr uint8_t kAnd = 4;
  return IsArithmeticOnSp(at, kAnd) || (at.opcode == 0x29 && at.rm == kRsp) ||
         (at.reg != kRbp && Moves(at, at.reg, kRsp));
}

bool EndsBlock(const Instruction& at) {
  return at.is_call() || at.is_return() || at.is_direct_jump() || at.is_indirect_jump();
}

// Where `address` leads, if it is a linkage stub's `jmp *slot(%rip)`.
std::optional<uintptr_t> TargetOfStub(const Memory& code, uintptr_t address) {
  constexpr uint32_t kEndBranch = 0xfa1e0ff3;
  if (code.Load<uint32_t>(address) == kEndBranch) address += sizeof(kEndBranch);
  const auto jump = x86::Decode(code, address);
  if (!jump || !jump->is_indirect_jump()) return std::nullopt;
  return code.Load(address + jump->size + jump->displacement);
}

bool FollowsCallOf(const Memory& code, uintptr_t address, uintptr_t function) {
  constexpr uint8_t kCall = 0xe8;
  if (code.Load<uint8_t>(address - 1 - sizeof(int32_t)) != kCall) return false;
  const uintptr_t target = address + code.Load<int32_t>(address - sizeof(int32_t)).value_or(0);
  return target == function || TargetOfStub(code, target) == function;
}

}  // namespace

FpDistance MeasureFpDistance(const Memory& code, uintptr_t function, uintptr_t pc) {
  enum class Part : uint8_t { kBeforeFrame, kProlog, kBody };
  Part part = Part::kBeforeFrame;
  FpDistance fixed{.exact = true};
  uint32_t arguments = 0;  // Pushed for the next call.
  for (uintptr_t address = function; address < pc;) {
    const auto at = x86::Decode(code, address);
    if (!at || address - function > kLongestFunction) return {fixed.bytes, false};
    address += at->size;
    if (part == Part::kBeforeFrame) {
      if (Moves(*at, kRsp, kRbp)) part = Part::kProlog;
      continue;
    }
    fixed.exact &= !GrowsByUnknownAmount(*at);
    (part == Part::kProlog ? fixed.bytes : arguments) += GrowthBy(*at);
    if (EndsBlock(*at) || at->is_branch()) part = Part::kBody;
    if (EndsBlock(*at) && address < pc) arguments = 0;
  }
  if (part == Part::kBeforeFrame) return {};
  return {fixed.bytes + arguments, fixed.exact};
}

std::optional<uintptr_t> FindLostFp(const Memory& code, const MemoryCopy& stack, uintptr_t function,
                                    uintptr_t sp, FpDistance distance) {
  const uintptr_t lowest = sp + distance.bytes;
  if (distance.exact && FollowsCall(code, stack.Load(lowest + kWord).value_or(0))) return lowest;
  for (uintptr_t fp = (lowest + kFrameAlignment - 1) & ~(kFrameAlignment - 1);
       fp - lowest < kLongestSearch; fp += kFrameAlignment) {
    const auto address = stack.Load(fp + kWord);
    if (!address) break;
    if (*address != 0 && FollowsCallOf(code, *address, function)) return fp;
  }
  return std::nullopt;
}

// A call has always pushed it.
std::optional<uintptr_t> FindLostReturn(const Memory& /*code*/, const MemoryCopy& /*stack*/,
                                        uintptr_t /*function*/, uintptr_t /*sp*/) {
  return std::nullopt;
}

}  // namespace hotwick::unwind
