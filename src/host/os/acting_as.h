#pragma once

#include <sys/types.h>

#include <vector>

#include "host/os/process.h"
#include "host/os/result.h"

namespace hotwick::os {

// What decides which files a process may open.
struct Credentials {
  static Result<Credentials> Of(pid_t pid);
  // As they were when it connected, whatever program it has run since.
  static Result<Credentials> OfPeer(int socket);

  uid_t uid = 0;
  gid_t gid = 0;
  std::vector<gid_t> groups;
};

// While it lives, root's calling thread has a process's effective user and groups. Our real user
// stays root, so that user can neither signal nor trace us. For anyone else it does nothing.
class ActingAs {
 public:
  explicit ActingAs(const Credentials& credentials);
  explicit ActingAs(const TaskStatus& process);
  ActingAs(const ActingAs&) = delete;
  ActingAs& operator=(const ActingAs&) = delete;
  ~ActingAs();

 private:
  gid_t gid_;
  std::vector<gid_t> groups_;
  int dumpable_ = 0;
  bool switched_;
};

}  // namespace hotwick::os
