#pragma once

#include <sys/types.h>

#include <vector>

#include "host/os/file.h"

namespace hotwick::recorder {

// Lists a process's threads, and tells cheaply when there is no need to do so again.
class ThreadList {
 public:
  explicit ThreadList(pid_t pid) : pid_(pid) {}

  // In the order of their ids.
  std::vector<pid_t> Read();
  // True only if the threads are still those of the last Read.
  bool IsCurrent() const;

 private:
  pid_t pid_;
  os::Fd folder_;
  std::vector<pid_t> by_age_;
  bool confirmed_ = false;
};

}  // namespace hotwick::recorder
