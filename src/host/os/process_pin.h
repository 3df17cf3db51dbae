#pragma once

#include <sys/types.h>

#include "host/os/file.h"

namespace hotwick::os {

// Tells a process from a later one with the same id. A target can choose when its id is given away:
// it leaves a child with its socket, and exits.
class ProcessPin {
 public:
  explicit ProcessPin(pid_t pid);

  // Whether the id is still that process's. A zombie keeps it.
  bool Holds() const;
  // The same, and that the process has a thread with this id.
  bool HoldsThread(pid_t tid) const;

 private:
  Fd folder_;  // In /proc. It is empty for good once the process has been reaped.
};

}  // namespace hotwick::os
