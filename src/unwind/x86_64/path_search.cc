#include "unwind/path_search.h"

#include "unwind/x86_64/decoder.h"

namespace hotwick::unwind {
namespace {

using x86::Instruction;
using x86::kRbp;
using x86::kRsp;

constexpr int64_t kWord = sizeof(uintptr_t);
constexpr uint16_t kPush = 0x50;
constexpr uint16_t kPop = 0x58;
constexpr uint16_t kStore = 0x89;
constexpr uint16_t kLoad = 0x8b;

bool IsDirectCall(const Instruction& at) { return at.opcode == 0xe8; }

// One way through the code, and what it has done to the stack.
struct Path {
  uintptr_t pc = 0;
  Place sp{kStackPointer};
  Place fp{kFramePointer};
  Place last_call;  // The sp then.
  Place fp_source;  // Where the frame pointer was popped from. Unknown while it is the first one.
  Place pushed_fp;  // Where this path has saved it itself.

  void Execute(const Instruction& at) {
    if (at.is_call()) {
      last_call = sp;
    } else if (at.opcode >> 3 == kPush >> 3 || at.opcode == 0x68 || at.opcode == 0x6a ||
               (at.opcode == 0xff && at.operation() == 6)) {
      sp = sp.Plus(-kWord);
      if (at.opcode >> 3 == kPush >> 3 && at.reg == kRbp && !pushed_fp.known()) pushed_fp = sp;
    } else if (at.opcode >> 3 == kPop >> 3) {
      Pop(at.reg);
    } else if (at.opcode == 0xc9) {  // leave
      sp = fp;
      Pop(kRbp);
    } else if (at.wide) {
      ExecuteWide(at);
    }
  }

  void Pop(uint8_t target) {
    if (target == kRbp) {
      if (!pushed_fp.Is(sp)) fp_source = sp;
      pushed_fp = fp = {};
    }
    sp = sp.Plus(kWord);
  }

  void ExecuteWide(const Instruction& at) {
    constexpr uint8_t kAdd = 0;
    constexpr uint8_t kSubtract = 5;
    constexpr uint8_t kCompare = 7;
    if (at.opcode == kStore) {
      Set(at.rm, ValueOf(at.reg));
    } else if (at.opcode == kLoad) {
      Set(at.reg, ValueOf(at.rm));
    } else if (at.opcode == 0x8d) {  // lea
      Set(at.reg, ValueOf(at.base).Plus(at.displacement));
    } else if (at.opcode == 0x01 || at.opcode == 0x29) {  // add and sub of a register
      Set(at.rm, {});
    } else if ((at.opcode == 0x81 || at.opcode == 0x83) && at.operation() != kCompare) {
      const int64_t sign = at.operation() == kAdd ? 1 : -1;
      const bool adds = at.operation() == kAdd || at.operation() == kSubtract;
      Set(at.rm, adds ? ValueOf(at.rm).Plus(sign * at.immediate) : Place{});
    }
  }

  Place ValueOf(uint8_t number) const {
    if (number == kRsp) return sp;
    return number == kRbp ? fp : Place{};
  }
  void Set(uint8_t number, const Place& value) {
    if (number == kRsp) sp = value;
    if (number == kRbp) fp = value;
  }

  std::optional<Rule> RuleAtReturn() const {
    // A call that never returns is followed by another function, which returns from where it began.
    if (!sp.base || sp.offset < 0 || sp.offset > kLargestFrame || sp.Is(last_call)) {
      return std::nullopt;
    }
    Rule rule{.base = *sp.base, .cfa_offset = static_cast<int32_t>(sp.offset + kWord)};
    if (!fp_source.known()) return rule;
    if (fp_source.base != sp.base) return std::nullopt;
    rule.fp = Rule::Fp::kAtCfa;
    rule.fp_offset = static_cast<int32_t>(fp_source.offset - rule.cfa_offset);
    return rule;
  }
};

// Two calls of one function find the stack aligned alike.
bool IsMisaligned(const Path& path) {
  return path.last_call.known() && path.sp.base == path.last_call.base &&
         (path.sp.offset - path.last_call.offset) % (2 * kWord) != 0;
}

std::optional<Rule> FollowBlock(const Memory& code, Path path, PathSearch<Path>& search) {
  while (search.Step()) {
    const auto at = x86::Decode(code, path.pc);
    if (!at || at->is_indirect_jump() || (at->is_call() && IsMisaligned(path))) break;
    if (at->is_return()) return path.RuleAtReturn();
    path.pc += at->size;
    if (at->is_branch()) search.Queue(path);
    if (at->is_branch() || at->is_direct_jump()) {
      path.pc += at->immediate;
      search.Queue(path);
      break;
    }
    path.Execute(*at);
  }
  return std::nullopt;
}

}  // namespace

std::optional<Rule> FindReturn(const Memory& code, ProgramCounter pc) {
  Path first{.pc = pc.address()};
  if (pc.after_call()) first.last_call = first.sp;
  return PathSearch<Path>().From(code, first, FollowBlock);
}

bool PassesResultOn(const Memory& code, uintptr_t address) {
  constexpr uint8_t kRdi = 7;
  const auto move = x86::Decode(code, address);
  if (!move || move->opcode != kStore || move->reg != x86::kRax || move->rm != kRdi) return false;
  const auto outer = x86::Decode(code, address + move->size);
  const auto is_inner = [&](uintptr_t size) {
    const auto at = x86::Decode(code, address - size);
    return at && at->size == size && at->is_call() && !IsDirectCall(*at);
  };
  return outer && IsDirectCall(*outer) && (is_inner(2) || is_inner(3)) &&
         !FindReturn(code, ProgramCounter::Interrupted(address + move->size + outer->size +
                                                       outer->immediate));
}

}  // namespace hotwick::unwind
