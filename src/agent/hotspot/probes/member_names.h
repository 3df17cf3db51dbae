#pragma once

// Which members the plan's patterns can mean.

#include <span>
#include <string_view>

#include "agent/hotspot/probes/loaded_class.h"
#include "agent/probe/probes.h"

namespace hotwick::hotspot {

inline auto Patterns() {
  const wire::ProbePlan& plan = agent::probes::Plan();
  return std::span(plan.patterns).first(plan.pattern_count);
}
// Whether the patterns are of methods, and not of a file or a field.
inline bool NamesMethods() {
  const wire::ProbeKind kind = agent::probes::Plan().kind;
  return kind != wire::ProbeKind::kLog && kind != wire::ProbeKind::kWatch;
}
// Whether a class of that name, with slashes, may need a probe.
bool MayConcern(std::string_view class_name);
// A quick test of a method's or a field's own name, as a class file has it.
bool MayMatchMember(std::string_view name);
// Only a linked class tells of its members, but the constants of any class have their names.
// Returns whether it is linked.
bool LinkIfItMayMatch(const LoadedClass& loaded);
// Whether a method is one that the patterns can mean. A bridge would count each call twice, and a
// static initialiser must be asked for by name.
bool IsNameable(const bytecode::Member& method);

}  // namespace hotwick::hotspot
