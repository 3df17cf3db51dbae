#pragma once

// After an upgrade, a process can come to hold two files of the agent. Two that were both at work
// would fight over signals and imports, so every entry point passes its call to the first one.

#include <string_view>

namespace hotwick::agent {

// That export of the agent which was loaded first. Null if that is this one.
void* ExportOfFirstAgent(std::string_view name);

template <typename Function>
Function* InFirstAgent(std::string_view name) {
  return reinterpret_cast<Function*>(ExportOfFirstAgent(name));
}

}  // namespace hotwick::agent
