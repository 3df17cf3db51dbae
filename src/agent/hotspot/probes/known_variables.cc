#include "agent/hotspot/probes/known_variables.h"

#include <algorithm>
#include <utility>

namespace hotwick::hotspot {
namespace {

namespace probes = agent::probes;

struct Scope {
  bool Knows(std::string_view name) const {
    if (std::ranges::count(place.values, name, &PassedValue::name) != 0) return true;
    const auto is_it = [&](const auto& field) { return probes::FieldIsCalled(field.name, name); };
    for (const ClassShape* level = shape; level != nullptr; level = level->base) {
      if (std::ranges::any_of(level->statics, is_it)) return true;
      if (has_this && std::ranges::any_of(level->fields, is_it)) return true;
    }
    if (shape != nullptr) return false;
    return file.super_name() != "java/lang/Object" ||
           std::ranges::any_of(file.fields(), [&](const bytecode::Member& field) {
             return (has_this || field.is_static()) && is_it(field);
           });
  }

  const bytecode::ClassFile& file;
  const ClassShape* shape;
  const ProbePlace& place;
  bool has_this;
};

}  // namespace

Name ExplainUnknownVariable(const bytecode::ClassFile& file, const ClassShape* shape,
                            const bytecode::Member& method, const ProbePlace& place) {
  Scope scope{file, shape, place, !method.is_static()};
  const std::string_view unknown = probes::FindUnknownVariable(
      place.parameter_count,
      [](void* context, std::string_view name) {
        return static_cast<Scope*>(context)->Knows(name);
      },
      &scope);
  Name why;
  if (unknown.empty()) return why;
  why.Append("it has no variable or field ").Append(unknown);
  if (probes::Plan().kind == wire::ProbeKind::kLog) why.Append(" where that line begins");
  if (std::ranges::any_of(place.values, [](const PassedValue& value) {
        return value.name.empty() && value.type != 'V';
      })) {
    return why.Append("; its class was compiled without -g, so say arg0, arg1 and so on");
  }
  std::string_view before = "; it has ";
  for (const PassedValue& value : place.values) {
    if (!value.name.empty()) why.Append(std::exchange(before, ", ")).Append(value.name);
  }
  return why;
}

}  // namespace hotwick::hotspot
