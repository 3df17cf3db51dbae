#include "agent/probe/operators.h"

#include <cstdint>
#include <optional>

#include "agent/probe/strings.h"

namespace hotwick::agent {
namespace {

using Kind = Value::Kind;
using wire::Op;

constexpr std::string_view kTooLong = "a string is too long to be tested";

bool IsReal(const Value& value) {
  return value.kind == Kind::kFloat || value.kind == Kind::kDouble;
}
bool IsNumber(const Value& value) { return IsInteger(value) || IsReal(value); }
bool IsReference(const Value& value) { return value.kind >= Kind::kString; }
bool IsHuge(const Value& value) { return value.kind == Kind::kUnsigned && value.integer < 0; }

double RealOf(const Value& value) {
  if (IsHuge(value)) return static_cast<double>(static_cast<uint64_t>(value.integer));
  return IsReal(value) ? value.real : static_cast<double>(value.integer);
}

template <typename Number>
Value Relate(Op op, Number left, Number right) {
  switch (op) {
    case Op::kEqual:
      return Value::Bool(left == right);
    case Op::kNotEqual:
      return Value::Bool(left != right);
    case Op::kLess:
      return Value::Bool(left < right);
    case Op::kLessOrEqual:
      return Value::Bool(left <= right);
    case Op::kGreater:
      return Value::Bool(left > right);
    default:
      return Value::Bool(left >= right);
  }
}

Value CompareNumbers(Op op, const Value& left, const Value& right) {
  // 0.1 as it is typed is to equal a float's 0.1.
  if (left.kind == Kind::kFloat || right.kind == Kind::kFloat) {
    return Relate(op, static_cast<float>(RealOf(left)), static_cast<float>(RealOf(right)));
  }
  if (IsReal(left) || IsReal(right)) return Relate(op, RealOf(left), RealOf(right));
  if (IsHuge(left) != IsHuge(right)) return Relate(op, IsHuge(left), IsHuge(right));
  return Relate(op, left.integer, right.integer);
}

Value Compare(Op op, const Value& left, const Value& right, Inspector& inspector) {
  if (IsNumber(left) && IsNumber(right)) return CompareNumbers(op, left, right);
  const bool of_equality = op == Op::kEqual || op == Op::kNotEqual;
  if (IsTextual(left) && IsTextual(right)) {
    Units one(inspector, left);
    Units other(inspector, right);
    if (of_equality && one.size() != other.size()) return Value::Bool(op == Op::kNotEqual);
    const std::optional<int> order = CompareStrings(one, other);
    return order ? Relate(op, *order, 0) : Value::Missing(kTooLong);
  }
  if (!of_equality) return Value::Missing("only two numbers or two strings have an order");
  if (left.kind == Kind::kNull || right.kind == Kind::kNull)
    return Relate(op, left.kind, right.kind);
  if (left.kind == Kind::kBool && right.kind == Kind::kBool) {
    return Relate(op, left.integer, right.integer);
  }
  if (IsReference(left) && IsReference(right)) return Relate(op, inspector.Same(left, right), true);
  return Value::Missing("values of different kinds were compared");
}

Value CalculateReals(Op op, double left, double right) {
  switch (op) {
    case Op::kAdd:
      return Value::Double(left + right);
    case Op::kSubtract:
      return Value::Double(left - right);
    case Op::kMultiply:
      return Value::Double(left * right);
    case Op::kDivide:
      return Value::Double(left / right);
    default:
      return Value::Missing("% takes whole numbers");
  }
}

// As a long of either runtime does, it wraps around.
Value Calculate(Op op, const Value& left, const Value& right) {
  if (!IsNumber(left) || !IsNumber(right)) return Value::Missing("arithmetic takes numbers");
  if (IsReal(left) || IsReal(right)) return CalculateReals(op, RealOf(left), RealOf(right));
  const auto one = static_cast<uint64_t>(left.integer);
  const auto other = static_cast<uint64_t>(right.integer);
  const bool huge = IsHuge(left) || IsHuge(right);
  uint64_t bits = 0;
  if (op == Op::kAdd) {
    bits = one + other;
  } else if (op == Op::kSubtract) {
    bits = one - other;
  } else if (op == Op::kMultiply) {
    bits = one * other;
  } else if (other == 0) {
    return Value::Missing("it divides by zero");
  } else if (huge) {
    bits = op == Op::kDivide ? one / other : one % other;
  } else if (right.integer == -1) {
    bits = op == Op::kDivide ? 0 - one : 0;  // The processor would trap on the lowest number.
  } else {
    bits = op == Op::kDivide ? left.integer / right.integer : left.integer % right.integer;
  }
  return huge ? Value::Unsigned(bits) : Value::Signed(static_cast<int64_t>(bits));
}

}  // namespace

bool IsInteger(const Value& value) {
  return value.kind == Kind::kSigned || value.kind == Kind::kUnsigned || value.kind == Kind::kChar;
}

Value ApplyOperator(Op op, const Value& left, const Value& right, Inspector& inspector) {
  if (op < Op::kEqual) return Calculate(op, left, right);
  if (op < Op::kContains) return Compare(op, left, right, inspector);
  if (left.kind == Kind::kNull) return Value::Bool(false);
  if (!IsTextual(left) || !IsTextual(right)) return Value::Missing("a string test takes strings");
  Units text(inspector, left);
  Units part(inspector, right);
  const std::optional<bool> found = TestString(op, text, part);
  return found ? Value::Bool(*found) : Value::Missing(kTooLong);
}

}  // namespace hotwick::agent
