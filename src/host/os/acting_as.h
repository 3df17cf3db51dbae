#pragma once

#include <sys/types.h>

#include "host/os/process.h"

namespace hotwick::os {

// While it lives, root's calling thread has a process's effective user and group. Our real user
// stays root, so that user can neither signal nor trace us. For anyone else it does nothing.
class ActingAs {
 public:
  explicit ActingAs(const TaskStatus& process);
  ActingAs(const ActingAs&) = delete;
  ActingAs& operator=(const ActingAs&) = delete;
  ~ActingAs();

 private:
  gid_t gid_;
  int dumpable_;
  bool switched_;
};

}  // namespace hotwick::os
