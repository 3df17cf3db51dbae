#pragma once

// What the kernel lets hotwick do.

#include <sys/types.h>

#include <optional>

#include "cli/doctor/check.h"
#include "host/attach/target.h"

namespace hotwick::cli::doctor {

// What can stand between us and a perf event.
struct PerfRefusal {
  int error_number = 0;
  std::optional<int> paranoia;  // kernel.perf_event_paranoid, if the kernel has it.
  bool has_filter = false;      // On hotwick, of seccomp.
};

Check ExplainPerf(const PerfRefusal& refusal);

// These try a perf event on `pid`, which never fires.
Check CheckTrigger(pid_t pid, attach::RuntimeKind runtime);
Check CheckKernelFrames(pid_t pid);

Check CheckSeccomp(const attach::Target& target);

}  // namespace hotwick::cli::doctor
