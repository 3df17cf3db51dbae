#pragma once

// Runs a compiled expression against a frame. A value that cannot be had is missing, and so is all
// that depends on it. The program is not trusted to be well formed.

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>

#include "agent/probe/members.h"
#include "base/text.h"
#include "wire/probe_plan.h"

namespace hotwick::agent {

class Evaluator {
 public:
  Evaluator(const wire::ProbePlan& plan, ProbedFrame& frame, Members& members, uint64_t elapsed_ns)
      : plan_(plan), frame_(frame), members_(members), elapsed_ns_(elapsed_ns) {}

  // The reason of a missing value lasts until the next call.
  Value Run(wire::Program program);

 private:
  Value Push(const wire::Instruction& step);
  Value Change(const wire::Instruction& step, const Value& value);
  Value Combine(wire::Op op, const Value& left, const Value& right);
  Value Variable(std::string_view name);
  Value BuiltIn(std::string_view name);
  Value Member(const Value& value, std::string_view name);
  Value Index(const Value& value, const Value& index);
  Value Search(const Members::Collection& collection, const Value& wanted, bool for_mapped);
  Value Missing(std::initializer_list<std::string_view> why);

  const wire::ProbePlan& plan_;
  ProbedFrame& frame_;
  Members& members_;
  uint64_t elapsed_ns_;
  base::Text<160> why_;
};

// Whether this kind of probe gives the name a meaning of its own; "argN" is not among those.
bool IsBuiltIn(const wire::ProbePlan& plan, std::string_view name);
// The N of "argN".
std::optional<size_t> ArgumentNumber(std::string_view name);

}  // namespace hotwick::agent
