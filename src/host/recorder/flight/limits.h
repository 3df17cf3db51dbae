#pragma once

// What a share of memory is a share of.

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hotwick::recorder {

struct MemoryLimit {
  uint64_t bytes = 0;
  bool of_cgroup = false;  // Otherwise it is all of the machine's.
};

MemoryLimit FindMemoryLimit(pid_t pid);

// .NET tells a profiler nothing of its heap's hard limit, so this follows the runtime's rules.
// `config` is the text of the program's runtimeconfig.json.
uint64_t DotnetHeapLimit(const std::map<std::string, std::string>& environment,
                         std::string_view config, MemoryLimit memory);
uint64_t FindDotnetHeapLimit(pid_t pid, const std::vector<std::string>& command);

}  // namespace hotwick::recorder
