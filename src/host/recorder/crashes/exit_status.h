#pragma once

// How a process ended, whether or not it is our child. Nothing here reaps it.

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>

#include "host/os/file.h"

namespace hotwick::recorder {

// "SIGSEGV", or "signal 40" for one without a name.
std::string SignalName(int signal);

struct ExitStatus {
  int signal = 0;  // 0 if it exited.
  int code = 0;    // As a shell shows it: 128 and the signal, if there is one.
  bool core_dumped = false;

  bool operator==(const ExitStatus&) const = default;
};

// Made while the process lives. It is never confused with a later one that has the same id.
class ExitWatch {
 public:
  enum class Stage : uint8_t { kAlive, kDying, kEnded };

  explicit ExitWatch(pid_t pid);

  struct Look {
    Stage stage = Stage::kAlive;
    // Before Linux 6.15, it is lost once the process's parent has waited for it. That of a dying
    // process is its main thread's, and lacks the core dump.
    std::optional<ExitStatus> status;
  };
  Look Read() const;

  // Readable once it has ended; -1 before Linux 5.3.
  int fd() const { return pidfd_.get(); }

 private:
  os::Fd pidfd_;
  os::Fd stat_;
  bool may_read_status_ = false;
};

}  // namespace hotwick::recorder
