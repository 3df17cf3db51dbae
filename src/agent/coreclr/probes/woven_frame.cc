#include "agent/coreclr/probes/woven_frame.h"

#include <algorithm>

#include "agent/probe/probes.h"

namespace hotwick::agent::coreclr {
namespace {

namespace il = rewrite::il;

constexpr std::string_view kCapturedThis = "<>4__this";

bool IsAbsent(const Value& value) { return value.missing() && value.text.empty(); }

bool IsClosure(Inspector& inspector, const Value& value) {
  if (value.kind != Value::Kind::kObject) return false;
  const std::string_view type = inspector.TypeName(value);
  return type.ends_with('>') ? type.find(".closure<") != std::string_view::npos
                             : type.ends_with(".closure");
}

}  // namespace

Value WovenFrame::At(size_t index) {
  return index < passed_.values.size() ? reader_.Read(passed_.values[index]) : Value::Missing();
}

Value WovenFrame::Variable(size_t index) {
  const Value value = At(il::kFirstVariable + index);
  return IsAbsent(value) ? Value::Missing("the compiler has not kept it") : value;
}

Value WovenFrame::OutcomeOf(il::Occasion occasion) {
  return passed_.occasion == occasion ? At(il::kOutcomeValue) : Value::Missing();
}

Value WovenFrame::This() {
  const Value self = At(il::kThisValue);
  return IsAbsent(self) ? Captured(kCapturedThis) : self;
}

Value WovenFrame::Argument(size_t index) { return Variable(index); }

Value WovenFrame::Local(std::string_view name) {
  const auto variables = point_.variables;
  const size_t index = std::ranges::find(variables, name) - variables.begin();
  if (index < point_.argument_count) return Value::Missing();
  return index < variables.size() ? Variable(index) : Captured(name);
}

Value WovenFrame::Captured(std::string_view field) {
  // An inner scope comes later, and hides an outer one.
  for (size_t index = point_.variables.size(); index-- > point_.argument_count;) {
    if (!point_.variables[index].empty()) continue;
    const Value found = CapturedIn(At(il::kFirstVariable + index), field, 0);
    if (!IsAbsent(found)) return found;
  }
  return Value::Missing();
}

// NOLINTNEXTLINE(misc-no-recursion): a closure leads to that of the scope around it.
Value WovenFrame::CapturedIn(const Value& closure, std::string_view field, int depth) {
  constexpr int kMaxNesting = 16;
  if (closure.kind != Value::Kind::kObject || depth == kMaxNesting) return Value::Missing();
  Value outer;
  for (size_t index = 0; index < reader_.FieldCount(closure); ++index) {
    const std::string_view name = reader_.FieldName(closure, index);
    const bool may_lead_out = name == kCapturedThis || name.find("<>8__") != std::string_view::npos;
    if (name != field && !may_lead_out) continue;
    const Value value = reader_.Field(closure, index);
    if (may_lead_out && IsClosure(reader_, value)) {
      outer = value;
    } else if (name == field) {
      return value;
    }
  }
  return CapturedIn(outer, field, depth + 1);
}

Value WovenFrame::Static(std::string_view name) {
  const Statics::Set* set = statics_.Find(passed_.point);
  if (set == nullptr) {
    lacks_statics_ = true;
    return Value::Missing("its class's statics were not found in time");
  }
  const StaticSlot* loose = nullptr;
  for (const StaticSlot& field : set->slots) {
    if (field.slot.name == name) return reader_.Read(field);
    if (loose == nullptr && probes::FieldIsCalled(field.slot.name, name)) loose = &field;
  }
  return loose == nullptr ? Value::Missing() : reader_.Read(*loose);
}

Value WovenFrame::Exception() {
  if (passed_.occasion != il::Occasion::kThrow) return Value::Missing();
  const Value exception = At(il::kOutcomeValue);
  const bool unseen = IsAbsent(exception) || exception.kind == Value::Kind::kNull;
  return unseen ? Value::Missing("the exception was not seen") : exception;
}

Value WovenFrame::FieldValue() {
  const bool of_field =
      passed_.occasion == il::Occasion::kRead || passed_.occasion == il::Occasion::kWrite;
  return of_field ? At(il::kOutcomeValue) : Value::Missing();
}

}  // namespace hotwick::agent::coreclr
