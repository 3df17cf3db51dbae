#pragma once

// Descriptors of fields ("I", "[Ljava/lang/String;") and of methods ("(IJ)V").

#include <string_view>

#include "base/text.h"

namespace hotwick::bytecode {

// Removes the first type from `types`. Empty if none begins there.
constexpr std::string_view TakeType(std::string_view& types) {
  size_t last = types.find_first_not_of('[');
  if (last == std::string_view::npos) return {};
  if (types[last] == 'L') {
    last = types.find(';', last);
    if (last == std::string_view::npos) return {};
  } else if (std::string_view("ZBCSIJFD").find(types[last]) == std::string_view::npos) {
    return {};
  }
  const std::string_view type = base::Head(types, last + 1);
  types = base::Tail(types, last + 1);
  return type;
}

// For TakeType.
constexpr std::string_view ParameterTypes(std::string_view method) {
  std::string_view rest = base::Tail(method, 1);
  while (!TakeType(rest).empty()) continue;
  return base::Head(base::Tail(method, 1), method.size() - rest.size() - 1);
}

// "V" for void.
constexpr std::string_view ResultType(std::string_view method) {
  return base::Tail(method, ParameterTypes(method).size() + 2);
}

constexpr bool IsReference(std::string_view type) {
  return type.starts_with('L') || type.starts_with('[');
}

}  // namespace hotwick::bytecode
