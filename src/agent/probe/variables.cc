// What a prober asks about the variables of the plan's expressions.

#include <algorithm>

#include "agent/probe/evaluator.h"
#include "agent/probe/probes.h"

namespace hotwick::agent::probes {
namespace {

template <typename Test>
std::string_view FindVariable(Test test) {
  const wire::Programs& programs = Plan().programs;
  for (const wire::Instruction& step : programs.StepsOf({0, programs.step_count})) {
    if (step.op == wire::Op::kVariable && test(programs.TextOf(step))) return programs.TextOf(step);
  }
  return {};
}

}  // namespace

std::string_view FindUnknownVariable(size_t argument_count,
                                     bool (*knows)(void* context, std::string_view name),
                                     void* context) {
  return FindVariable([&](std::string_view name) {
    return !IsBuiltIn(Plan(), name) &&
           ArgumentNumber(name).value_or(argument_count) >= argument_count && !knows(context, name);
  });
}

bool UsesVariable(std::string_view name) {
  return !FindVariable([&](std::string_view used) { return used == name; }).empty();
}

}  // namespace hotwick::agent::probes
