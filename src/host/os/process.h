#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "host/os/result.h"

namespace hotwick::os {

// What /proc/PID/status says of a process or of a thread.
struct TaskStatus {
  std::string name;
  char state = '?';  // R, S, D, T, t, Z...
  pid_t process_id = 0;
  pid_t parent_id = 0;
  pid_t own_id = 0;  // Its id in its own pid namespace.
  uid_t uid = 0;     // Effective.
  gid_t gid = 0;     // Effective.
  uint64_t caught_signals = 0;
  uint64_t blocked_signals = 0;
  uint64_t pending_signals = 0;
  uint64_t context_switches = 0;
};

inline bool HasSignal(uint64_t set, int signal) { return ((set >> (signal - 1)) & 1) != 0; }

struct Mapping {
  uint64_t start = 0;
  uint64_t end = 0;
  uint64_t file_offset = 0;
  bool executable = false;
  bool deleted = false;
  std::string path;  // Without the kernel's " (deleted)".
};

// `task` is a process id or a thread id, as we see it.
Result<TaskStatus> ReadTaskStatus(pid_t task);
Result<std::vector<Mapping>> ReadMappings(pid_t pid);
Result<std::vector<std::string>> ReadCommandLine(pid_t pid);
Result<std::map<std::string, std::string>> ReadEnvironment(pid_t pid);
// The kernel keeps 15 bytes of a name. Fails unless `tid` is a thread of `pid`.
Result<std::string> ReadThreadName(pid_t pid, pid_t tid);

// Both are empty once there is nothing to list.
std::vector<pid_t> ListProcesses();
std::vector<pid_t> ListThreads(pid_t pid);

// A descriptor of the process whose link in /proc is as wanted.
std::optional<int> FindDescriptor(pid_t pid,
                                  const std::function<bool(const std::string& link)>& wanted);

// How we reach `path` of the process's own file system.
std::string PathInside(pid_t pid, const std::string& path);

}  // namespace hotwick::os
