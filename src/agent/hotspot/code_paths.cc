#include "agent/hotspot/code_paths.h"

#include <algorithm>

namespace hotwick::hotspot {
namespace {

using Origin = Value::Origin;

constexpr intptr_t kWord = sizeof(uintptr_t);
constexpr size_t kMaxInstructions = 4096;

Origin SlotOf(Origin address) {
  if (address == Origin::kSp) return Origin::kSlotOfSp;
  return address == Origin::kFp ? Origin::kSlotOfFp : Origin::kOther;
}

}  // namespace

Value Value::Plus(intptr_t offset) const {
  const bool stays = origin == Origin::kUnknown || origin == Origin::kSp || origin == Origin::kFp;
  return {number + offset, 0, stays ? origin : Origin::kOther};
}

std::optional<unwind::FrameContext> Caller::frame() const {
  if (!pc.known() || !sp.known()) return std::nullopt;
  // Compiled callers do without an fp.
  return {{unwind::ProgramCounter::AfterCall(unwind::WithoutSignature(pc.number)), sp.number,
           fp.known() ? fp.number : 0}};
}

std::optional<unwind::Rule> Caller::RuleFrom(const unwind::FrameContext& start) const {
  const Origin slot = SlotOf(sp.origin);
  const bool linked = pc.origin == Origin::kLink;
  if (slot == Origin::kOther || (!linked && (pc.origin != slot || pc.slot != sp.number - kWord))) {
    return std::nullopt;
  }
  const bool from_sp = sp.origin == Origin::kSp;
  unwind::Rule rule{
      .base = from_sp ? unwind::kStackPointer : unwind::kFramePointer,
      .cfa_offset = static_cast<int32_t>(sp.number - (from_sp ? start.sp : start.fp))};
  if (linked) rule.return_offset = unwind::Rule::kInLinkRegister;
  if (fp.origin == Origin::kFp && fp.number == start.fp) return rule;
  if (fp.origin != slot) return std::nullopt;
  rule.fp = unwind::Rule::Fp::kAtCfa;
  rule.fp_offset = static_cast<int32_t>(fp.slot - sp.number);
  return rule;
}

void CodePaths::Begin(const unwind::FrameContext& frame, const unwind::MemoryCopy& stack,
                      Range range) {
  stack_ = &stack;
  range_ = range;
  budget_ = kMaxInstructions;
  path_ = {.pc = frame.pc.address()};
  path_ended_ = false;
  fork_count_ = jump_count_ = 0;
  Set(kSpNumber, {frame.sp, 0, Origin::kSp});
  Set(kFpNumber, {frame.fp, 0, Origin::kFp});
}

bool CodePaths::TakeFork() {
  if (fork_count_ == 0) return false;
  path_ = forks_[--fork_count_];
  path_ended_ = false;
  return true;
}

// The stack has one shape at each instruction, so no jump is worth following twice.
void CodePaths::Jump(uintptr_t target, bool always) {
  auto* const taken_end = jumps_taken_.data() + jump_count_;
  if (jump_count_ == jumps_taken_.size() ||
      std::find(jumps_taken_.data(), taken_end, path_.pc) != taken_end) {
    path_ended_ = true;
    return;
  }
  jumps_taken_[jump_count_++] = path_.pc;
  if (always) {
    path_.pc = target;
  } else if (fork_count_ < forks_.size()) {
    forks_[fork_count_] = path_;
    forks_[fork_count_++].pc = target;
  }
}

Value CodePaths::Load(const Value& address) const {
  if (!address.known()) return {};
  for (size_t i = path_.store_count; i-- > 0;) {
    if (stores_[i].address == address.number) return stores_[i].value;
  }
  const auto word = stack_->Load(address.number);
  return word ? Value{*word, address.number, SlotOf(address.origin)} : Value{};
}

// The stores that matter come first, in a prolog, so those that find no room can be left out.
void CodePaths::Save(const Value& address, const Value& value) {
  if (address.known() && path_.store_count < stores_.size()) {
    stores_[path_.store_count++] = {address.number, value};
  }
}

Caller CodePaths::CallerAt(const Value& base, size_t frame_bytes) const {
  const Value sp = base.Plus(static_cast<intptr_t>(frame_bytes));
  return {Load(sp.Plus(-kWord)), sp, Load(sp.Plus(-2 * kWord))};
}

}  // namespace hotwick::hotspot
