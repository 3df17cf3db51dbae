#include "host/os/process_pin.h"

#include <fcntl.h>
#include <unistd.h>

namespace hotwick::os {

ProcessPin::ProcessPin(pid_t pid)
    : folder_(open(fmt::format("/proc/{}", pid).c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)) {}

bool ProcessPin::Holds() const { return faccessat(folder_.get(), "task", F_OK, 0) == 0; }

bool ProcessPin::HoldsThread(pid_t tid) const {
  return faccessat(folder_.get(), fmt::format("task/{}", tid).c_str(), F_OK, 0) == 0;
}

}  // namespace hotwick::os
