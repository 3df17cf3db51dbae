#include "unwind/lost_frame_pointer.h"

#include "unwind/arm64/frame_effects.h"
#include "unwind/instructions.h"

namespace hotwick::unwind {
namespace {

using arm64::Decode;
using arm64::kInstructionBytes;
using Kind = arm64::Instruction::Kind;

constexpr uintptr_t kWord = sizeof(uintptr_t);
constexpr uintptr_t kLongestFunction = 32 << 10;

// Where `address` leads, if it is a linkage stub: `adrp x16`, `ldr x17, [x16, slot]`.
std::optional<uintptr_t> TargetOfStub(const Memory& code, uintptr_t address) {
  constexpr uint32_t kLandingPad = 0xd503245f;  // bti c
  constexpr uintptr_t kPageMask = 0xfff;
  if (code.Load<uint32_t>(address) == kLandingPad) address += kInstructionBytes;
  const auto page = Decode(code, address);
  const auto load = Decode(code, address + kInstructionBytes);
  if (!page || page->kind != Kind::kPage || page->target != 16 || !load ||
      load->kind != Kind::kLoad || load->base != page->target) {
    return std::nullopt;
  }
  return code.Load((address & ~kPageMask) + page->immediate + load->immediate);
}

// The function that the direct call which ends at `address` leads to, or 0.
uintptr_t CalledBefore(const Memory& code, uintptr_t address) {
  const uintptr_t at = address - kInstructionBytes;
  const auto call = at % kInstructionBytes == 0 ? Decode(code, at) : std::nullopt;
  if (!call || !call->is_direct_call()) return 0;
  return TargetOfStub(code, at + call->immediate).value_or(at + call->immediate);
}

uintptr_t ReturnAddressAt(const MemoryCopy& stack, uintptr_t record) {
  return WithoutSignature(stack.Load(record + kWord).value_or(0));
}

}  // namespace

// Arguments are not pushed, so only `alloca` moves sp after the prolog.
FpDistance MeasureFpDistance(const Memory& code, uintptr_t function, uintptr_t pc) {
  arm64::FrameEffects effects;
  bool in_prolog = true;
  bool exact = pc - function <= kLongestFunction;
  for (uintptr_t address = function; address < pc && exact; address += kInstructionBytes) {
    const auto instruction = Decode(code, address);
    if (!instruction) continue;
    if (instruction->changes_flow() && effects.fp) in_prolog = false;
    if (in_prolog) effects.Add(*instruction, Kind::kStore);
    exact =
        effects.sp_known && (instruction->target != arm64::kSp || instruction->base == arm64::kFp ||
                             instruction->StackChange() != 0);
  }
  if (!effects.fp || *effects.fp < effects.sp) return {};
  return {static_cast<uint32_t>(*effects.fp - effects.sp), exact};
}

std::optional<uintptr_t> FindLostFp(const Memory& code, const MemoryCopy& stack, uintptr_t function,
                                    uintptr_t sp, FpDistance distance) {
  constexpr uintptr_t kLongestSearch = 64 << 10;
  const uintptr_t lowest = sp + distance.bytes;
  if (distance.exact && FollowsCall(code, ReturnAddressAt(stack, lowest))) return lowest;
  for (uintptr_t fp = lowest; fp - lowest < kLongestSearch && fp < stack.end(); fp += kWord) {
    if (CalledBefore(code, ReturnAddressAt(stack, fp)) == function) return fp;
  }
  return std::nullopt;
}

// The nearest frame record is the caller's. Its return address names the caller, whose code is then
// searched for the call.
std::optional<uintptr_t> FindLostReturn(const Memory& code, const MemoryCopy& stack,
                                        uintptr_t function, uintptr_t sp) {
  constexpr uintptr_t kLongestSearch = 256;
  constexpr uintptr_t kLongestCaller = 2048;
  for (uintptr_t record = sp; record - sp < kLongestSearch; record += kWord) {
    const uintptr_t caller = CalledBefore(code, ReturnAddressAt(stack, record));
    if (caller == 0) continue;
    for (uintptr_t end = caller + kInstructionBytes; end - caller <= kLongestCaller;
         end += kInstructionBytes) {
      if (CalledBefore(code, end) != function) continue;
      const FpDistance distance = MeasureFpDistance(code, caller, end);
      if (distance.exact && sp + distance.bytes == record) return end;
    }
  }
  return std::nullopt;
}

}  // namespace hotwick::unwind
