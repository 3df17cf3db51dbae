#pragma once

// Names for narrow columns and for sentences. Those of frames and types are terminal-safe.

#include <cstddef>
#include <span>
#include <string>

#include "host/analysis/call_tree.h"

namespace hotwick::analysis {

// The whole name if it fits. Otherwise the namespaces of type arguments go, then the method's
// own, then the type arguments.
std::string FitName(const CallTree::Method& method, size_t columns);

// "HashMap$Node.value" or "Dictionary<int, Leaked>.Entry.value": without any namespace.
std::string ShortField(std::string_view name);

// The whole name if it fits, or else without any namespace.
std::string FitType(std::string_view name, size_t columns);
// The same for a method or a field, which keeps its type and the type arguments.
std::string FitMember(std::string_view name, size_t columns);

// "Main.main > … > Cart.total > HashMap.get": the first call, and as many of the last as fit.
std::string FitPath(std::span<const CallTree::Method> methods, size_t columns);

// "http-exec-*" for "http-exec-12": a glob for the threads of its pool.
std::string PoolOf(std::string_view thread_name);

}  // namespace hotwick::analysis
