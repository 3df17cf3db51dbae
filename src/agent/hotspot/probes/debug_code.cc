#include "agent/hotspot/probes/debug_code.h"

#include <algorithm>

#include "rewrite/bytecode/descriptor.h"

namespace hotwick::hotspot {
namespace {

using bytecode::Instruction;
using bytecode::Sort;

Sort SortOf(char type) {
  constexpr std::string_view kInOrder = "IJFDL";
  const size_t found = kInOrder.find(type == '[' ? 'L' : type);
  return found == std::string_view::npos ? Sort::kInt : static_cast<Sort>(found);
}

int SlotsOf(Sort sort) { return sort == Sort::kLong || sort == Sort::kDouble ? 2 : 1; }

// Where a statement that spans lines comes back to one, it goes on with what is on the stack.
bool TakesNoOperand(const bytecode::ClassFile& pool, const Instruction& instruction) {
  switch (instruction.opcode) {
    case bytecode::kIinc:
    case bytecode::kGoto:
    case bytecode::kJsr:
    case bytecode::kReturn:
    case bytecode::kGetstatic:
    case bytecode::kNew:
      return true;
    case bytecode::kInvokestatic:
    case bytecode::kInvokedynamic:
      return pool.ReferenceAt(instruction.operand).descriptor.starts_with("()");
    default:
      return instruction.opcode <= bytecode::kAload;
  }
}

}  // namespace

template <typename Visit>
void DebugCode::ForEachInstruction(Visit visit) const {
  const bytecode::Bytes code(code_.get(), code_size_);
  for (auto next = bytecode::Decode(code, 0); next; next = bytecode::Decode(code, next->end())) {
    visit(*next);
  }
}

template <typename T>
std::span<T> DebugCode::Take(size_t count) const {
  T* items = arena_.Take<T>(count);
  return {items, items == nullptr ? 0 : count};
}

DebugCode::DebugCode(jvmtiEnv* jvmti, Arena& arena, jmethodID id, const bytecode::Member& member)
    : jvmti_(jvmti),
      arena_(arena),
      code_(jvmti),
      method_{.id = id,
              .is_static = member.is_static(),
              .is_native = (member.access & bytecode::kAccNative) != 0,
              .result = bytecode::ResultType(member.descriptor).front()} {
  if (jvmti->GetBytecodes(id, &code_size_, code_.out()) != JVMTI_ERROR_NONE) code_size_ = 0;
  ReadLines();
  ReadLocals();
  ListParameters(member.descriptor);
  FindBounds();
}

std::span<jlocation> DebugCode::FindLine(const bytecode::ClassFile& pool, jint line) const {
  const std::span<jlocation> places =
      Take<jlocation>(std::ranges::count(method_.lines, line, &jvmtiLineNumberEntry::line_number));
  if (places.empty()) return {};
  size_t count = 0;
  jlocation first = -1;
  bool is_reached_in_order = true;
  ForEachInstruction([&](const Instruction& each) {
    if (method_.LineAt(each.pc) == line) {
      if (first < 0) first = each.pc;
      // A handler is logged once it has stored its exception.
      if (each.opcode == bytecode::kAstore && !is_reached_in_order) {
        places[count++] = each.end();
      } else if (TakesNoOperand(pool, each) && (count == 0 || places[count - 1] != each.pc)) {
        places[count++] = each.pc;
      }
    }
    is_reached_in_order = each.goes_on();
  });
  if (count == 0 && first >= 0) places[count++] = first;
  return places.first(count);
}

void DebugCode::ReadLines() {
  jint count = 0;
  JvmtiOwned<jvmtiLineNumberEntry> rows(jvmti_);
  if (jvmti_->GetLineNumberTable(method_.id, &count, rows.out()) != JVMTI_ERROR_NONE) return;
  const auto lines = Take<jvmtiLineNumberEntry>(count);
  std::copy_n(rows.get(), lines.size(), lines.begin());
  method_.lines = lines;
}

void DebugCode::ReadLocals() {
  jint count = 0;
  JvmtiOwned<jvmtiLocalVariableEntry> rows(jvmti_);
  if (jvmti_->GetLocalVariableTable(method_.id, &count, rows.out()) != JVMTI_ERROR_NONE) return;
  const auto locals = Take<DebugVariable>(count);
  for (size_t index = 0; const jvmtiLocalVariableEntry& row : std::span(rows.get(), count)) {
    const JvmtiOwned<char> name(jvmti_, row.name);
    const JvmtiOwned<char> descriptor(jvmti_, row.signature);
    const JvmtiOwned<char> generic(jvmti_, row.generic_signature);
    Name utf8;
    AppendUtf8(utf8, View(name));
    if (locals.empty()) continue;
    locals[index++] = {.name = arena_.Copy(utf8.view()),
                       .type = *row.signature,
                       .slot = row.slot,
                       .start = row.start_location,
                       .end = row.start_location + row.length};
  }
  method_.locals = locals;
}

void DebugCode::ListParameters(std::string_view descriptor) {
  size_t count = 0;
  std::string_view types = bytecode::ParameterTypes(descriptor);
  for (std::string_view rest = types; !bytecode::TakeType(rest).empty();) ++count;
  const auto parameters = Take<DebugVariable>(count);
  for (jint slot = method_.is_static ? 0 : 1; DebugVariable & parameter : parameters) {
    parameter = {.type = bytecode::TakeType(types).front(), .slot = slot};
    for (const DebugVariable& local : method_.locals) {
      if (local.slot == slot && local.start == 0) parameter.name = local.name;
    }
    slot += SlotsOf(SortOf(parameter.type));
  }
  FindAssignments(parameters);
  method_.parameters = parameters;
}

void DebugCode::FindAssignments(std::span<DebugVariable> parameters) {
  ForEachInstruction([&](const Instruction& each) {
    if (!each.is_store() && each.opcode != bytecode::kIinc) return;
    const auto sort =
        each.is_store() ? static_cast<Sort>(each.opcode - bytecode::kIstore) : Sort::kInt;
    const jint slot = each.operand;
    reuses_parameters_ |= slot == 0 && !method_.is_static;
    for (DebugVariable& parameter : parameters) {
      const Sort own = SortOf(parameter.type);
      if (slot + SlotsOf(sort) <= parameter.slot || slot >= parameter.slot + SlotsOf(own)) continue;
      parameter.is_assigned = true;
      reuses_parameters_ |= sort != own || slot != parameter.slot;
    }
  });
}

void DebugCode::FindBounds() {
  size_t count = 1;
  ForEachInstruction([&](const Instruction& each) {
    count += each.is_return() ? 1 : 0;
    for (size_t index = 0; index < each.TargetCount(); ++index) {
      method_.jumps_to_start |= each.Target(index) == 0;
    }
  });
  const auto bounds = Take<jlocation>(count);
  if (bounds.empty()) return;
  count = 1;
  ForEachInstruction([&](const Instruction& each) {
    if (each.is_return()) bounds[count++] = each.pc;
  });
  method_.returns = bounds.subspan(1);
  bounds_ = method_.ReturnsAt(0) ? method_.returns : bounds;
}

}  // namespace hotwick::hotspot
