#include "rewrite/bytecode/method_weaver.h"

#include <algorithm>

#include "rewrite/bytecode/code_tables.h"
#include "rewrite/bytecode/descriptor.h"

namespace hotwick::bytecode {
namespace {

constexpr size_t kHugeMethodLimit = 8000;
constexpr uint16_t kLastVersionOfOldVerifier = 50;
// Two passes settle a method, and one or two more each round of jumps that push others too far.
constexpr int kMaxPasses = 32;

uint8_t Opposite(uint8_t branch) {
  if (branch >= kIfnull) return branch == kIfnull ? kIfnonnull : kIfnull;
  return static_cast<uint8_t>(kIfeq + ((branch - kIfeq) ^ 1));
}

}  // namespace

std::optional<Refusal> MethodWeaver::Weave(const Member& method, const MethodProbes& probes) {
  attribute_.Clear();
  if (method.code.empty()) {
    return probes.calls == Calls::kNothing ? std::nullopt : std::optional(Refusal::kNoCode);
  }
  if (file_.version() < kOldestVersion || file_.version() > kNewestVersion) {
    return Refusal::kUnknownVersion;
  }
  if (probes.calls == Calls::kInjectReturn && method.is_constructor()) {
    return Refusal::kConstructorReturn;
  }
  const std::optional<Code> code = ReadCode(method);
  if (!code) return Refusal::kMalformed;
  method_ = &method;
  code_ = *code;
  probes_ = probes;
  if (const auto refusal = flow_.Analyse(method, code_)) return refusal;
  if (const auto refusal = plan_.Make(method, code_, probes)) return refusal;
  if (probes.calls == Calls::kNothing && plan_.insertions().empty()) return {};
  pool_.TakeOverflow();
  if (const auto refusal = WriteUntilSettled()) return refusal;
  return WriteAttribute();
}

bool MethodWeaver::outgrew_jit() const {
  return code_.instructions.size() <= kHugeMethodLimit && out_.pc() > kHugeMethodLimit;
}

std::optional<Refusal> MethodWeaver::WriteUntilSettled() {
  if (!layout_.Reset(code_.instructions.size())) return Refusal::kNoMemory;
  ok_ = true;
  for (int pass = 0; pass < kMaxPasses; ++pass) {
    WriteCode();
    if (out_.pc() > UINT16_MAX) break;
    if (!ok_ || !out_.ok() || !probe_code_.ok() || !pool_.ok()) return Refusal::kNoMemory;
    if (!layout_.TakeMoved() && pass > 0) return {};
  }
  return Refusal::kTooLong;
}

void MethodWeaver::WriteCode() {
  out_.Begin(code_.max_locals, flow_.framed(), file_.version() > kLastVersionOfOldVerifier);
  insertions_ = plan_.insertions();
  stretches_.Clear();
  exit_handlers_.Clear();
  returns_ = false;
  probe_code_.Enter(*method_, probes_, flow_.Entry(), flow_.uses_monitors());
  layout_.Set(0, &Layout::Spot::boundary, out_.pc());
  // Code that is too long is not finished, which bounds the time that it takes.
  flow_.Walk(
      [&](const Instruction& instruction) {
        if (out_.pc() <= UINT16_MAX) Before(instruction);
      },
      [&](const Instruction& instruction) {
        if (out_.pc() <= UINT16_MAX) After(instruction);
      });
  layout_.Set(code_.instructions.size(), &Layout::Spot::label, out_.pc());
  if (probe_code_.has_exits()) WriteExits();
}

void MethodWeaver::Before(const Instruction& instruction) {
  const State& state = flow_.state();
  const bool has_frame = flow_.HasFrame(instruction.pc);
  if (has_frame) out_.MakeRoomForFrame();
  // A line or a variable may begin in the middle of an instruction.
  for (uint32_t pc = instruction.pc; pc < instruction.end(); ++pc) {
    layout_.Set(pc, &Layout::Spot::label, out_.pc());
  }
  probe_code_.Follow(state.this_is_uninitialized());
  if (has_frame) out_.Frame(state.locals(), state.stack());
  const Exit exit = state.this_is_uninitialized() ? Exit::kBeforeSuper : Exit::kUsual;
  TakeExit(flow_.reachable() ? exit : Exit::kNone);
  Insert(instruction, false);

  const bool reads = !insertions_.empty() && insertions_[0].pc == instruction.pc &&
                     instruction.opcode == kGetfield && !state.stack().empty();
  if (reads) {
    read_owner_ = state.stack().back();
    out_.Op(kDup);
  }
  layout_.Set(instruction.pc, &Layout::Spot::instruction, out_.pc());
  Copy(instruction);
  layout_.Set(instruction.end(), &Layout::Spot::boundary, out_.pc());
}

void MethodWeaver::After(const Instruction& instruction) {
  const State& state = flow_.state();
  const Layout::Spot& spot = layout_[instruction.pc];
  if (!stretches_.empty() && instruction.opcode == kInvokespecial) {
    // No frame of a handler fits both before and after the call of super, so that has none.
    Stretch& stretch = stretches_[stretches_.size() - 1];
    if (stretch.exit == Exit::kBeforeSuper && !state.this_is_uninitialized()) {
      stretch.end = spot.instruction;
      ok_ = stretches_.Push({spot.instruction, 0, Exit::kNone}) && ok_;
    }
  }
  if (spot.far && instruction.goes_on() && instruction.opcode != kJsr) {
    out_.Frame(state.locals(), state.stack());
  }
  Insert(instruction, true);
}

void MethodWeaver::Insert(const Instruction& instruction, bool after) {
  const State& state = flow_.state();
  for (; !insertions_.empty(); insertions_ = insertions_.subspan(1)) {
    const Insertion& insertion = insertions_[0];
    if (insertion.pc != instruction.pc || insertion.after != after) return;
    switch (insertion.kind) {
      case Insertion::Kind::kStepLine:
        probe_code_.StepLine(state, insertion.line);
        break;
      case Insertion::Kind::kLog:
        probe_code_.Log(state, insertion.place, plan_.values(insertion));
        break;
      case Insertion::Kind::kRead:
        WatchRead(instruction, insertion);
        break;
      case Insertion::Kind::kWrite:
        probe_code_.Watch(state.locals(), state.stack(), insertion,
                          Type::Of(file_.ReferenceAt(instruction.operand).descriptor),
                          instruction.opcode == kPutfield);
        break;
    }
  }
}

void MethodWeaver::WatchRead(const Instruction& instruction, const Insertion& insertion) {
  const Type value = Type::Of(file_.ReferenceAt(instruction.operand).descriptor);
  const Types stack = flow_.state().stack();
  const bool has_owner = instruction.opcode == kGetfield;
  stack_.Clear();
  ok_ = stack_.Append(stack.first(stack.size() - value.slots())) &&
        (!has_owner || stack_.Push(read_owner_)) && stack_.Append(stack.last(value.slots())) && ok_;
  probe_code_.Watch(flow_.state().locals(), stack_.view(), insertion, value, has_owner);
}

void MethodWeaver::Copy(const Instruction& instruction) {
  if (instruction.is_switch()) return CopySwitch(instruction);
  if (instruction.is_branch()) return Jump(instruction, instruction.opcode, instruction.Target(0));
  if (instruction.is_return() && probe_code_.has_exits() && flow_.reachable()) {
    return ReturnThroughExit(instruction);
  }
  out_.code().Append(instruction.bytes);
}

void MethodWeaver::CopySwitch(const Instruction& instruction) {
  const uint32_t pc = out_.pc();
  do {
    out_.Op(out_.pc() == pc ? instruction.opcode : 0);
  } while (out_.pc() % 4 != 0 && out_.ok());
  const size_t table = out_.pc();
  const size_t old_table = instruction.TargetAt(0);
  out_.code().Append(instruction.bytes.subspan(old_table));
  for (size_t i = 0; i < instruction.TargetCount(); ++i) {
    out_.code().SetU4(table + instruction.TargetAt(i) - old_table,
                      layout_[instruction.Target(i)].label - pc);
  }
}

void MethodWeaver::Jump(const Instruction& from, uint8_t opcode, size_t target) {
  const int64_t label = layout_[target].label;
  const int64_t distance = label - out_.pc();
  // A label ahead is the last pass's, and can only be too near.
  const bool too_far = target > from.pc ? distance > INT16_MAX : distance < INT16_MIN;
  if (too_far) layout_.Set(from.pc, &Layout::Spot::far, true);
  if (!layout_[from.pc].far) {
    out_.Op(opcode);
    return out_.code().U2(distance);
  }
  if (opcode != kGoto && opcode != kJsr) {
    out_.Op(Opposite(opcode));
    out_.code().U2(3 + 5);
  }
  const uint32_t pc = out_.pc();
  out_.Op(opcode == kJsr ? kJsrW : kGotoW);
  out_.code().U4(label - pc);
}

// A return may leave more on the stack than its result, but a jump may not.
void MethodWeaver::ReturnThroughExit(const Instruction& instruction) {
  const Type result = Type::Of(ResultType(method_->descriptor));
  const size_t result_slots = result.is_top() ? 0 : result.slots();
  const Types stack = flow_.state().stack();
  if (stack.size() > result_slots) {
    const size_t kept = out_.kept();
    const Local local = result.is_top() ? Local{} : out_.Keep(result);
    for (size_t left = stack.size() - result_slots; left > 0;) {
      const Type& type = stack[left > 1 && stack[left - 2].slots() == 2 ? left - 2 : left - 1];
      out_.Drop(type);
      left -= std::min(left, type.slots());
    }
    if (!result.is_top()) out_.Load(local);
    out_.ReleaseFrom(kept);
  }
  returns_ = true;
  Jump(instruction, kGoto, code_.instructions.size());
}

void MethodWeaver::TakeExit(Exit exit) {
  if (!stretches_.empty()) {
    Stretch& last = stretches_[stretches_.size() - 1];
    if (last.exit == exit) return;
    last.end = out_.pc();
  }
  ok_ = stretches_.Push({out_.pc(), out_.pc(), exit}) && ok_;
}

void MethodWeaver::WriteExits() {
  TakeExit(Exit::kNone);
  if (returns_) probe_code_.ExitByReturn();
  for (const Exit exit : {Exit::kUsual, Exit::kBeforeSuper}) {
    const size_t count = exit_handlers_.size();
    for (const Stretch& stretch : stretches_) {
      if (stretch.exit != exit || stretch.start >= stretch.end) continue;
      ok_ = exit_handlers_.Push({stretch.start, stretch.end, out_.pc()}) && ok_;
    }
    if (exit_handlers_.size() > count) probe_code_.ExitByThrow(exit == Exit::kBeforeSuper);
  }
}

// The first handler that fits is taken: so our guards come first, and our exits last.
std::optional<Refusal> MethodWeaver::WriteAttribute() {
  const size_t max_stack = std::max(code_.max_stack + size_t{1}, ProbeCode::kMaxStack);
  const size_t handler_count =
      out_.guards().size() + flow_.handlers().size() + exit_handlers_.size();
  if (max_stack > UINT16_MAX || out_.max_locals() > UINT16_MAX) return Refusal::kTooManyLocals;
  if (handler_count > UINT16_MAX) return Refusal::kTooLong;
  attribute_.U2(max_stack);
  attribute_.U2(out_.max_locals());
  attribute_.U4(out_.pc());
  attribute_.Append(out_.code().view());
  attribute_.U2(handler_count);
  for (const Handler& guard : out_.guards()) WriteHandler(guard);
  for (const Handler& old : flow_.handlers()) {
    WriteHandler({layout_[old.start].boundary, layout_[old.end].boundary, layout_[old.target].label,
                  old.catch_type});
  }
  for (const Handler& exit : exit_handlers_) WriteHandler(exit);

  const size_t count_at = attribute_.size();
  attribute_.U2(0);
  size_t count = MoveCodeTables(file_, code_, layout_, out_.guards().size(), pool_, attribute_);
  if (out_.frame_count() != 0) {
    attribute_.U2(pool_.Utf8("StackMapTable"));
    attribute_.U4(2 + out_.frames().size());
    attribute_.U2(out_.frame_count());
    attribute_.Append(out_.frames());
    ++count;
  }
  attribute_.SetU2(count_at, count);
  if (!attribute_.ok() || !pool_.ok()) return Refusal::kNoMemory;
  if (pool_.TakeOverflow()) return Refusal::kPoolFull;
  return {};
}

void MethodWeaver::WriteHandler(const Handler& handler) {
  attribute_.U2(handler.start);
  attribute_.U2(handler.end);
  attribute_.U2(handler.target);
  attribute_.U2(handler.catch_type);
}

}  // namespace hotwick::bytecode
