#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "host/attach/target.h"
#include "host/daemon/config.h"
#include "host/os/child.h"

namespace hotwick::daemon {

// What /proc tells of a process. All of its text is the process's own word, but for its cgroups.
struct Candidate {
  static std::optional<Candidate> Read(pid_t pid);

  // Until the runtime is known, any will do.
  bool Meets(const Rule& rule) const;

  uid_t uid = 0;
  std::vector<std::string> command;
  os::Environment environment;
  std::vector<std::string> cgroups;  // Their paths.
  std::optional<attach::RuntimeKind> runtime;
};

}  // namespace hotwick::daemon
