#include "rewrite/bytecode/plan.h"

#include <algorithm>
#include <array>

#include "rewrite/bytecode/descriptor.h"

namespace hotwick::bytecode {
namespace {

// A guard needs the stack to be put away and brought back.
bool CanBePutAway(Types stack) {
  for (size_t i = 0; i < stack.size(); i += stack[i].slots()) {
    if (!stack[i].can_be_loaded()) return false;
  }
  return true;
}

std::string_view DescriptorOf(Sort sort) {
  constexpr std::array<std::string_view, 5> kDescriptors = {"I", "J", "F", "D",
                                                            "Ljava/lang/Object;"};
  return kDescriptors[static_cast<size_t>(sort)];
}

struct Parameter {
  int index = -1;
  std::string_view descriptor;
};

Parameter ParameterAt(const Member& method, size_t slot) {
  size_t at = method.is_static() ? 0 : 1;
  int index = 0;
  for (std::string_view types = ParameterTypes(method.descriptor); !types.empty(); ++index) {
    const std::string_view type = TakeType(types);
    if (at == slot) return {index, type};
    at += Type::Of(type).slots();
  }
  return {};
}

}  // namespace

std::optional<Refusal> Plan::Make(const Member& method, const Code& code,
                                  const MethodProbes& probes) {
  method_ = &method;
  probes_ = probes;
  refusal_.reset();
  insertions_.Clear();
  values_.Clear();
  const bool by_line = probes.lines || probes.calls == Calls::kStep;
  if (!by_line && !probes.fields) return {};
  if (by_line && !FindLines(code)) return refusal_;

  bool line_waits = false;
  flow_.Walk(
      [&](const Instruction& instruction) {
        if (!flow_.reachable()) return;
        if (by_line && lines_[instruction.pc] != kNoLine) {
          line_waits = BeginsWithStore(instruction);
          if (!line_waits) AddLine(instruction, false, flow_.state().stack().empty());
        }
        if (probes.fields && instruction.is_field_access()) AddField(instruction);
      },
      [&](const Instruction& instruction) {
        if (std::exchange(line_waits, false)) AddLine(instruction, true, true);
      });
  return refusal_;
}

bool Plan::FindLines(const Code& code) {
  has_place_.Clear();
  if (!lines_.Resize(code.instructions.size())) refusal_ = Refusal::kNoMemory;
  if (refusal_) return false;
  std::fill(lines_.begin(), lines_.end(), kNoLine);
  size_t line_count = 0;
  file_.ForEachLine(*method_, [&](uint16_t pc, uint16_t line) {
    if (pc >= lines_.size()) return;
    lines_[pc] = line;
    line_count = std::max(line_count, size_t{line} + 1);
  });
  if (line_count == 0 && probes_.calls == Calls::kStep) refusal_ = Refusal::kNoLines;
  if (!has_place_.Resize(line_count)) refusal_ = Refusal::kNoMemory;
  if (refusal_) return false;
  std::fill(has_place_.begin(), has_place_.end(), false);
  return flow_.Walk(
      [&](const Instruction& instruction) {
        if (!flow_.reachable() || lines_[instruction.pc] == kNoLine) return;
        if (flow_.state().stack().empty() || BeginsWithStore(instruction)) {
          has_place_[lines_[instruction.pc]] = true;
        }
      },
      [](const Instruction&) {});
}

// A handler or a subroutine that first stores what it was given is probed after that. Then the
// exception can be logged, and no return address needs to be put away.
bool Plan::BeginsWithStore(const Instruction& instruction) const {
  const Types stack = flow_.state().stack();
  return instruction.opcode == kAstore && !stack.empty() &&
         (flow_.IsHandler(instruction.pc) || stack.back().kind == Type::Kind::kReturnAddress);
}

// The code of a statement that spans lines comes back to them. So a line is logged where statements
// begin on it, or if none does, where it first begins.
void Plan::AddLine(const Instruction& instruction, bool after, bool is_statement) {
  const auto line = static_cast<uint16_t>(lines_[instruction.pc]);
  Insertion insertion{instruction.pc, Insertion::Kind::kStepLine, after, line};
  if (probes_.calls == Calls::kStep) Add(insertion);
  if (!probes_.lines || (!is_statement && has_place_[line])) return;
  has_place_[line] = true;
  insertion.kind = Insertion::Kind::kLog;
  if (chooser_.WantsLine(*method_, line)) {
    AddLog(insertion, after ? instruction.end() : instruction.pc);
  }
}

void Plan::AddLog(Insertion insertion, uint32_t pc) {
  ListVariables(pc);
  if (refusal_) return;
  const std::optional<Place> place =
      chooser_.AtLine(*method_, insertion.line, {variables_.data(), variables_.size()});
  if (!place) return;
  insertion.place = *place;
  insertion.first_value = static_cast<uint32_t>(values_.size());
  insertion.value_count = static_cast<uint32_t>(variables_.size());
  for (const Variable& variable : variables_) {
    const Type type = variable.passed ? flow_.state().locals()[variable.slot] : Type{};
    if (!values_.Push({type, variable.slot})) refusal_ = Refusal::kNoMemory;
  }
  Add(insertion);
}

void Plan::AddField(const Instruction& instruction) {
  const FieldAccess access{file_.ReferenceAt(instruction.operand), instruction.opcode < kGetfield,
                           instruction.opcode == kPutstatic || instruction.opcode == kPutfield};
  const std::optional<Place> place = chooser_.AtField(*method_, access);
  if (!place) return;
  const auto kind = access.is_write ? Insertion::Kind::kWrite : Insertion::Kind::kRead;
  Add({instruction.pc, kind, !access.is_write, 0, *place});
}

void Plan::Add(const Insertion& insertion) {
  if (!CanBePutAway(flow_.state().stack())) refusal_ = Refusal::kMalformed;
  if (!insertions_.Push(insertion)) refusal_ = Refusal::kNoMemory;
}

void Plan::ListVariables(uint32_t pc) {
  variables_.Clear();
  bool has_table = false;
  file_.ForEachVariable(*method_, [&](const LocalVariable& row) {
    has_table = true;
    if (pc >= row.start && pc - row.start < row.length) {
      AddVariable({row.name, row.descriptor, row.slot});
    }
  });
  if (!has_table) ListUnnamedVariables();
}

void Plan::ListUnnamedVariables() {
  const Types locals = flow_.state().locals();
  for (size_t slot = 0; slot < locals.size(); ++slot) {
    if (locals[slot].is_top()) continue;
    Variable variable{{}, DescriptorOf(locals[slot].sort()), static_cast<uint16_t>(slot)};
    const Parameter parameter = ParameterAt(*method_, slot);
    if (slot == 0 && !method_->is_static()) {
      variable.name = "this";
    } else if (parameter.index >= 0) {
      variable.name = file_.ParameterName(*method_, parameter.index);
      variable.descriptor = parameter.descriptor;
    }
    AddVariable(variable);
  }
}

// A table of variables is not verified, and may say anything.
void Plan::AddVariable(Variable variable) {
  const Types locals = flow_.state().locals();
  const Type declared = Type::Of(variable.descriptor);
  if (variable.slot >= locals.size() || declared.is_top()) return;
  const Type& type = locals[variable.slot];
  if (!type.can_be_passed() || type.sort() != declared.sort()) return;
  variable.parameter = ParameterAt(*method_, variable.slot).index;
  if (variables_.Push(variable)) return;
  refusal_ = variables_.size() == kMaxVariables ? Refusal::kTooManyLocals : Refusal::kNoMemory;
}

}  // namespace hotwick::bytecode
