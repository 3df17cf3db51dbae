#pragma once

// Frame names for a terminal's narrow columns. All results are terminal-safe.

#include <cstddef>
#include <span>
#include <string>

#include "host/analysis/call_tree.h"

namespace hotwick::cli {

// The whole name if it fits. Otherwise the namespaces of type arguments go, then the method's
// own, then the type arguments.
std::string FitName(const analysis::CallTree::Method& method, size_t columns);

// "HashMap$Node.value" or "Dictionary<int, Leaked>.Entry.value": without any namespace.
std::string ShortField(std::string_view name);

// The whole name if it fits, or else without any namespace.
std::string FitType(std::string_view name, size_t columns);
// The same for a method or a field, which keeps its type and the type arguments.
std::string FitMember(std::string_view name, size_t columns);

// "Main.main > … > Cart.total > HashMap.get": the first call, and as many of the last as fit.
std::string FitPath(std::span<const analysis::CallTree::Method> methods, size_t columns);

}  // namespace hotwick::cli
