// In each of these the input is the tables, the code and the stack at once.

#include "agent/hotspot/debug_info.h"
#include "agent/hotspot/x86_64/lookahead.h"
#include "host/symbols/test_pdb.h"
#include "targets.h"
#include "unwind/eh_frame.h"
#include "unwind/instructions.h"
#include "unwind/rule_from_code.h"
#include "unwind/windows_unwind.h"

namespace hotwick::fuzz {
namespace {

using symbols::test_pdb::Pack;
using unwind::FrameContext;
using unwind::MemoryCopy;
using unwind::ProgramCounter;

constexpr uintptr_t kStart = 0x10000;

// The first eight bytes of an input: where the thread is.
FrameContext TakeFrame(Bytes& input) {
  const auto [pc, after_call, sp, fp] = Take<std::array<uint16_t, 4>>(input);
  return {after_call % 2 != 0 ? ProgramCounter::AfterCall(kStart + pc)
                              : ProgramCounter::Interrupted(kStart + pc),
          kStart + sp, kStart + fp};
}

std::string SeedFrame(uint16_t pc) { return Pack(2, {pc, 0, 0, 16}); }

unwind::Registers RegistersAt(const FrameContext& frame, const MemoryCopy& memory) {
  auto registers = memory.Load<unwind::Registers>(frame.fp).value_or(unwind::Registers{});
  registers.values[static_cast<size_t>(unwind::kStackPointer)] = frame.sp;
  registers.values[static_cast<size_t>(unwind::kFramePointer)] = frame.fp;
  return registers;
}

// A walk ends because every step goes up the stack.
void Apply(const std::optional<unwind::Rule>& rule, const FrameContext& frame,
           const MemoryCopy& stack) {
  if (!rule) return;
  const unwind::Registers registers = RegistersAt(frame, stack);
  for (const unwind::Registers* known : {&registers, static_cast<decltype(&registers)>(nullptr)}) {
    const auto caller = unwind::CallerOf(frame, *rule, stack, known);
    Check(!caller || caller->sp > frame.sp);
  }
}

void RunEhFrame(Bytes input) {
  const FrameContext frame = TakeFrame(input);
  const MemoryCopy memory(kStart, input);
  const uintptr_t instruction = frame.pc.instruction();
  if (const auto function = unwind::FindInEhFrame(memory, kStart, instruction)) {
    Check(function->start <= instruction);
    Apply(function->rule, frame, memory);
  }
  Apply(unwind::LinkageStubRule(memory, instruction), frame, memory);
}

// A table of one function at 0x100, a CIE at 20, and an FDE at 44.
std::string SeedEhFrame() {
  return SeedFrame(0x108) + Pack(1, {1, 0x1b, 0x03, 0x3b}) + Pack(4, {16, 1, 0x100, 44, 20, 0}) +
         Pack(1, {1, 'z', 'R', 0, 1, 0x78, 16, 1, 0x1b, 0x0c, 7, 8, 0x90, 1, 0, 0}) +
         Pack(4, {28, 28, 0x100 - 52, 0x40}) +
         Pack(1, {0, 0x41, 0x0e, 16, 0x86, 2, 0x43, 0x0d, 6}) + std::string(256, '\0');
}

void RunWindowsUnwind(Bytes input) {
  const FrameContext frame = TakeFrame(input);
  const unwind::FunctionTable table{kStart, kStart, Take<uint32_t>(input)};
  const MemoryCopy memory(kStart, input);
  if (const auto function = unwind::FindRuntimeFunction(memory, table, frame.pc.instruction())) {
    Apply(unwind::WindowsRuleAt(memory, kStart, *function, frame.pc), frame, memory);
  }
  Apply(unwind::EpilogRule(memory, frame.pc.address(), kStart, memory.end()), frame, memory);
  Apply(unwind::RuleFromCode(memory, frame.pc), frame, memory);
  unwind::FollowsCall(memory, frame.pc.address());
}

// push rbp; sub rsp, 32; nop; add rsp, 32; pop rbp; ret
std::string Function() {
  return Pack(1, {0x55, 0x48, 0x83, 0xec, 32, 0x90, 0x48, 0x83, 0xc4, 32, 0x5d, 0xc3}) +
         std::string(256, '\xcc');
}

std::string SeedWindowsUnwind() {
  return SeedFrame(37) + Pack(4, {1, 32, 44, 12}) + Pack(1, {1, 5, 2, 0, 5, 0x32, 1, 0x50}) +
         std::string(12, '\0') + Function();
}

void RunLookahead(Bytes input) {
  constexpr size_t kMostStops = 10'000;
  const FrameContext frame = TakeFrame(input);
  const bool has_registers = Take<uint8_t>(input) % 2 != 0;
  const MemoryCopy memory(kStart, input);
  const unwind::Registers registers = RegistersAt(frame, memory);
  hotspot::Lookahead ahead(memory);
  ahead.Start(frame, has_registers ? &registers : nullptr, memory, {kStart, memory.end()});
  for (size_t stops = 0; ahead.Next(); ++stops) {
    Check(stops < kMostStops);
    for (const hotspot::Caller& caller : {ahead.CallerAtTop(), ahead.CallerAbove(32)}) {
      if (caller.frame()) Apply(caller.RuleFrom(frame), frame, memory);
    }
  }
}

std::string SeedLookahead() { return SeedFrame(0) + '\0' + Function(); }

void RunDebugInfo(Bytes input) {
  const auto [pcs, pcs_end, scopes, metadata, excluded] = Take<std::array<uint16_t, 5>>(input);
  const auto code_offset = Take<int32_t>(input);
  hotspot::Layout::Nmethod layout{};
  layout.pc_bytes = 16;
  layout.pc_scope = 4;
  layout.excluded_bytes = excluded % 2;
  const MemoryCopy memory(kStart, input);
  const hotspot::DebugInfo info(
      layout, memory, {kStart + pcs, kStart + pcs_end, kStart + scopes, kStart + metadata});
  const auto place = info.FirstAtOrAfter(code_offset);
  for (uint32_t at = place ? place->scope : 0; at != 0;) {
    const auto scope = info.ReadScope(at);
    Check(!scope || scope->caller < at);
    at = scope ? scope->caller : 0;
  }
}

std::string SeedDebugInfo() {
  return Pack(2, {0, 16, 16, 24, 0}) + Pack(4, {5, 9, 4, 0, 0}) +
         Pack(1, {0, 0, 1, 1, 1, 2, 1, 0}) + Pack(8, {0x1000, 0x2000});
}

}  // namespace

const Target kEhFrame{"eh_frame", RunEhFrame, SeedEhFrame};
const Target kWindowsUnwind{"windows_unwind", RunWindowsUnwind, SeedWindowsUnwind};
const Target kLookahead{"lookahead", RunLookahead, SeedLookahead};
const Target kDebugInfo{"debug_info", RunDebugInfo, SeedDebugInfo};

}  // namespace hotwick::fuzz
