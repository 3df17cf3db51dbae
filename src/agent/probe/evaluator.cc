#include "agent/probe/evaluator.h"

#include <array>
#include <bit>

#include "agent/probe/operators.h"
#include "agent/probe/patterns.h"

namespace hotwick::agent {
namespace {

using Kind = Value::Kind;
using Layout = Members::Collection::Layout;
using wire::Op;

constexpr std::string_view kMalformed = "the expression is malformed";
constexpr std::string_view kNotLogical = "&&, || and ! take true or false";

bool Is(const Value& value, bool truth) {
  return value.kind == Kind::kBool && (value.integer != 0) == truth;
}

bool NamesSize(std::string_view name) {
  return name == "size" || name == "length" || name == "count" || name == "Length" ||
         name == "Count";
}

// `decisive` is what settles the answer: false for &&, and true for ||.
Value Join(bool decisive, const Value& left, const Value& right) {
  if (Is(left, decisive) || Is(right, decisive)) return Value::Bool(decisive);
  if (left.missing()) return left;
  if (right.missing()) return right;
  return Is(left, !decisive) && Is(right, !decisive) ? left : Value::Missing(kNotLogical);
}

}  // namespace

bool IsBuiltIn(const wire::ProbePlan& plan, std::string_view name) {
  const wire::ProbeKind kind = plan.kind;
  if (name == "this") return true;
  if (kind == wire::ProbeKind::kWatch) return name == "value" || name == "old";
  const bool times = kind == wire::ProbeKind::kTrace || kind == wire::ProbeKind::kStep;
  const bool retries =
      kind == wire::ProbeKind::kInject && plan.fault.kind == wire::FaultKind::kRetry;
  return ((times || retries) && (name == "result" || name == "exception")) ||
         (times && name == "elapsed");
}

std::optional<size_t> ArgumentNumber(std::string_view name) {
  if (!name.starts_with("arg") || name.size() < 4 || name.size() > 6) return std::nullopt;
  size_t number = 0;
  for (const char digit : base::Tail(name, 3)) {
    if (digit < '0' || digit > '9') return std::nullopt;
    number = number * 10 + (digit - '0');
  }
  return number;
}

Value Evaluator::Run(wire::Program program) {
  why_.Truncate(0);
  // Only those that are pushed are written, so most of this is never touched.
  union Stack {
    Stack() {}  // NOLINT(modernize-use-equals-default)
    std::array<Value, wire::kMaxProgramDepth> values;
  } stack;
  Value* const values = stack.values.data();
  size_t depth = 0;
  const std::span<const wire::Instruction> steps = plan_.programs.StepsOf(program);
  for (size_t at = 0; at < steps.size(); ++at) {
    const wire::Instruction step = steps[at];
    const bool skips = step.op == Op::kSkipIfFalse || step.op == Op::kSkipIfTrue;
    const size_t operands = step.op <= Op::kVariable ? 0 : skips || step.op <= Op::kNegate ? 1 : 2;
    if (step.op > Op::kOr || depth < operands || depth - operands >= wire::kMaxProgramDepth) {
      return Value::Missing(kMalformed);
    }
    if (operands == 0) {
      values[depth++] = Push(step);
    } else if (operands == 2) {
      --depth;
      values[depth - 1] = Combine(step.op, values[depth - 1], values[depth]);
    } else if (!skips) {
      values[depth - 1] = Change(step, values[depth - 1]);
    } else if (Is(values[depth - 1], step.op == Op::kSkipIfTrue)) {
      at += std::min<uint64_t>(step.number, steps.size());
    }
  }
  return depth == 1 ? values[0] : Value::Missing(kMalformed);
}

Value Evaluator::Push(const wire::Instruction& step) {
  switch (step.op) {
    case Op::kBool:
      return Value::Bool(step.number != 0);
    case Op::kInteger:
      return Value::Signed(step.number);
    case Op::kReal:
      return Value::Double(std::bit_cast<double>(step.number));
    case Op::kText:
      return Value::Text(plan_.programs.TextOf(step));
    case Op::kVariable:
      return Variable(plan_.programs.TextOf(step));
    default:
      return Value::Null();
  }
}

Value Evaluator::Change(const wire::Instruction& step, const Value& value) {
  if (value.missing()) return value;
  const std::string_view text = plan_.programs.TextOf(step);
  if (step.op == Op::kField) return Member(value, text);
  if (step.op == Op::kNegate) return Combine(Op::kSubtract, Value::Signed(0), value);
  if (step.op == Op::kNot) {
    return value.kind == Kind::kBool ? Value::Bool(value.integer == 0)
                                     : Value::Missing(kNotLogical);
  }
  if (value.kind == Kind::kNull) return Value::Bool(false);
  if (value.kind < Kind::kString) return Value::Missing("`is` takes an object");
  return Value::Bool(members_.AnyTypeName(
      value, [&](std::string_view type) { return PatternMatchesInstantiation(text, type); }));
}

Value Evaluator::Combine(Op op, const Value& left, const Value& right) {
  if (op == Op::kAnd || op == Op::kOr) return Join(op == Op::kOr, left, right);
  if (left.missing()) return left;
  if (right.missing()) return right;
  if (op == Op::kIndex) return Index(left, right);
  if (op == Op::kContains) {
    if (const auto collection = members_.AsCollection(left)) {
      return Search(*collection, right, false);
    }
  }
  return ApplyOperator(op, left, right, members_.inspector());
}

Value Evaluator::BuiltIn(std::string_view name) {
  if (name == "elapsed") return Value::Unsigned(elapsed_ns_);
  if (name == "value") return frame_.FieldValue();
  Value value;
  if (name == "exception") {
    value = frame_.Exception();
    return value.missing() && value.text.empty() ? Value::Null() : value;
  }
  value = name == "this" ? frame_.This() : name == "old" ? frame_.OldFieldValue() : frame_.Result();
  return value.missing() && value.text.empty() ? Missing({"there is no `", name, "` here"}) : value;
}

Value Evaluator::Variable(std::string_view name) {
  if (IsBuiltIn(plan_, name)) return BuiltIn(name);
  const Value local = frame_.Local(name);
  if (!local.missing() || !local.text.empty()) return local;
  const size_t count = frame_.ArgumentCount();
  for (size_t index = 0; index < count; ++index) {
    if (frame_.ArgumentName(index) == name) return frame_.Argument(index);
  }
  if (const auto number = ArgumentNumber(name); number && *number < count) {
    return frame_.Argument(*number);
  }
  if (const auto field = members_.Field(frame_.This(), name)) return *field;
  const Value shared = frame_.Static(name);
  return shared.missing() && shared.text.empty() ? Missing({"there is no `", name, "` here"})
                                                 : shared;
}

Value Evaluator::Member(const Value& value, std::string_view name) {
  if (value.kind == Kind::kNull) return Missing({"null has no `", name, "`"});
  if (value.kind < Kind::kString) return Missing({"only an object has a `", name, "`"});
  Inspector& inspector = members_.inspector();
  if (NamesSize(name)) {
    if (value.kind == Kind::kString) return Value::Unsigned(inspector.Length(value));
    if (const auto collection = members_.AsCollection(value)) {
      return Value::Unsigned(collection->size);
    }
  }
  if (members_.out_of_reads()) return Value::Missing(Members::kOutOfReads);
  std::optional<Value> member = members_.Field(value, name);
  if (!member && (name == "message" || name == "Message")) member = members_.Message(value);
  if (!member && name == "type") member = Value::Text(inspector.TypeName(value));
  return member ? *member : Missing({inspector.TypeName(value), " has no field `", name, "`"});
}

Value Evaluator::Index(const Value& value, const Value& index) {
  constexpr std::string_view kOutside = "an index is out of range";
  const auto position = static_cast<size_t>(index.integer);
  if (value.kind == Kind::kString && IsInteger(index)) {
    if (position >= members_.inspector().Length(value)) return Value::Missing(kOutside);
    char16_t unit = 0;
    members_.inspector().ReadString(value, position, {&unit, 1});
    return Value::Char(unit);
  }
  const auto collection = members_.AsCollection(value);
  if (collection && collection->is_map) return Search(*collection, index, true);
  if (!collection || !IsInteger(index) ||
      (collection->layout != Layout::kArray && collection->layout != Layout::kFields)) {
    return Value::Missing("only arrays, strings and the common lists and maps have an index");
  }
  return position < collection->size ? members_.ElementAt(*collection, position)
                                     : Value::Missing(kOutside);
}

// Gives whether `wanted` is there; or with `for_mapped` what it maps to, and null if it is not.
Value Evaluator::Search(const Members::Collection& collection, const Value& wanted,
                        bool for_mapped) {
  Members::Cursor cursor(members_, collection);
  for (size_t seen = 0; seen < collection.size; ++seen) {
    const std::optional<Value> key = cursor.Next();
    if (!key || key->missing()) {
      return Value::Missing(members_.out_of_reads() ? Members::kOutOfReads
                                                    : "this collection cannot be searched");
    }
    if (Is(ApplyOperator(Op::kEqual, *key, wanted, members_.inspector()), true)) {
      return for_mapped ? cursor.Mapped() : Value::Bool(true);
    }
  }
  return for_mapped ? Value::Null() : Value::Bool(false);
}

// An earlier value of this run may still point to the first reason, so that one stays.
Value Evaluator::Missing(std::initializer_list<std::string_view> why) {
  if (why_.empty()) {
    for (const std::string_view part : why) why_.Append(part);
  }
  return Value::Missing(why_.view());
}

}  // namespace hotwick::agent
