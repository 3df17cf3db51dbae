#include "unwind/path_search.h"

#include "unwind/arm64/decoder.h"

namespace hotwick::unwind {
namespace {

using arm64::Instruction;
using arm64::kFp;
using arm64::kInstructionBytes;
using arm64::kLr;
using arm64::kSp;
using Kind = Instruction::Kind;

// Where the value of a register has come from.
struct Origin {
  bool lost = false;
  Place slot;  // Unknown while it has the value that it began with.
};

// A register that a function gives back as it found it.
struct Preserved {
  Origin origin;
  Place stored_at;  // By this path itself.
  Origin stored;

  void Store(const Place& place) {
    if (stored_at.known()) return;
    stored_at = place;
    stored = origin;
  }
  void Load(const Place& place) {
    origin = stored_at.Is(place) ? stored : Origin{!place.known(), place};
    if (stored_at.Is(place)) stored_at = {};
  }
};

// One way through the code, and what it has done to the stack.
struct Path {
  uintptr_t pc = 0;
  Place sp{kStackPointer};
  Place fp{kFramePointer};
  Preserved callers_fp;
  Preserved link;

  void Execute(const Instruction& at) {
    const Place base = ValueOf(at.base);
    if (at.kind == Kind::kCall) {
      link.origin.lost = true;
    } else if (at.kind == Kind::kLoad || at.kind == Kind::kStore) {
      Transfer(at.kind, at.target, base.Plus(at.immediate));
      Transfer(at.kind, at.second, base.Plus(at.immediate + int64_t{sizeof(uintptr_t)}));
      if (at.base == kSp) sp = sp.Plus(at.advance);
    } else {
      Set(at.target, at.kind == Kind::kAdd ? base.Plus(at.immediate) : Place{});
    }
  }

  void Transfer(Kind kind, uint8_t number, const Place& place) {
    if (number != kFp && number != kLr) return;
    Preserved& preserved = number == kFp ? callers_fp : link;
    if (kind == Kind::kStore) return preserved.Store(place);
    Set(number, {});
    preserved.Load(place);
  }

  Place ValueOf(uint8_t number) const {
    if (number == kSp) return sp;
    return number == kFp ? fp : Place{};
  }
  void Set(uint8_t number, const Place& value) {
    if (number == kSp) sp = value;
    if (number == kFp) fp = value;
    if (number == kFp) callers_fp.origin.lost = true;
    if (number == kLr) link.origin.lost = true;
  }

  // A call that never returns is followed by another function, which cannot find the link again.
  std::optional<Rule> RuleAtReturn() const {
    const auto is_found = [&](const Origin& origin) {
      return !origin.lost && (!origin.slot.known() || origin.slot.base == sp.base);
    };
    if (!sp.base || sp.offset < 0 || sp.offset > kLargestFrame || !is_found(link.origin) ||
        !is_found(callers_fp.origin)) {
      return std::nullopt;
    }
    Rule rule = Rule::JustCalled();
    rule.base = *sp.base;
    rule.cfa_offset = static_cast<int32_t>(sp.offset);
    if (link.origin.slot.known()) {
      rule.return_offset = static_cast<int32_t>(link.origin.slot.offset - sp.offset);
    }
    if (callers_fp.origin.slot.known()) {
      rule.fp = Rule::Fp::kAtCfa;
      rule.fp_offset = static_cast<int32_t>(callers_fp.origin.slot.offset - sp.offset);
    }
    return rule;
  }
};

std::optional<Rule> FollowBlock(const Memory& code, Path path, PathSearch<Path>& search) {
  while (search.Step()) {
    const auto at = arm64::Decode(code, path.pc);
    if (!at || at->kind == Kind::kIndirectJump) break;
    if (at->kind == Kind::kReturn) return at->base == kLr ? path.RuleAtReturn() : std::nullopt;
    path.pc += kInstructionBytes;
    if (at->kind == Kind::kBranch) search.Queue(path);
    if (at->kind == Kind::kBranch || at->kind == Kind::kJump) {
      path.pc += at->immediate - kInstructionBytes;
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
  first.link.origin.lost = pc.after_call();
  return PathSearch<Path>().From(code, first, FollowBlock);
}

bool PassesResultOn(const Memory& code, uintptr_t address) {
  const auto inner = arm64::Decode(code, address - kInstructionBytes);
  const auto outer = arm64::Decode(code, address);
  return inner && !inner->is_direct_call() && outer && outer->is_direct_call() &&
         !FindReturn(code, ProgramCounter::Interrupted(address + outer->immediate));
}

}  // namespace hotwick::unwind
