#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "host/os/process.h"
#include "host/os/result.h"

namespace hotwick::attach {

enum class RuntimeKind : uint8_t { kHotSpot, kCoreClr };

// "hotspot" or "coreclr".
std::string_view RuntimeName(RuntimeKind runtime);

// A running process with a runtime that we support.
struct Target {
  pid_t pid = 0;
  os::TaskStatus status;
  RuntimeKind runtime = RuntimeKind::kHotSpot;
  std::string runtime_version;  // Empty when the runtime's files do not say.
  std::string runtime_file;     // What holds the runtime, as the process names it.
  std::vector<std::string> command;
};

// Reads /proc and files only: the process is not signalled. The error says whether it does not
// exist, is stopped, is not ours to read, has no runtime, or has one that we refuse.
Result<Target> IdentifyTarget(pid_t pid);

// The same, without the search for advice. A runtime that we refuse is the one error with ENOTSUP.
Result<Target> InspectTarget(pid_t pid);

// The one target whose command line contains `text`.
Result<Target> FindTargetByName(std::string_view text);

// Every target that this user may read, stopped ones too, by pid.
std::vector<Target> ListTargets();

}  // namespace hotwick::attach
