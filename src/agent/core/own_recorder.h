#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string_view>

#include "agent/core/channel.h"
#include "agent/core/guarded_fd.h"

namespace hotwick::agent {

// The recorder that an agent starts when no hotwick has loaded it: bin/hotwick, beside the agent's
// own folder. It is a plain value, ended by hand.
class OwnRecorder {
 public:
  // Not connected when that fails, and then one line on stderr says why.
  Channel Start(std::string_view options);
  // Collects the child, which only forks the recorder. For when the recorder has answered or gone.
  void Reap();
  // Waits so long at most for the recorder to finish its files.
  void End(uint64_t patience_ns);

 private:
  pid_t child_ = 0;
  GuardedFd lifeline_;  // A pipe, whose other end the recorder holds for as long as it lives.
};

}  // namespace hotwick::agent
