#pragma once

// How `hotwick save` reaches a flight recorder: by a socket in its user's private folder, which has
// a name for each process that the recorder answers for.

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "host/os/file.h"
#include "host/os/result.h"

namespace hotwick::recorder {

struct Asker {
  os::Fd socket;
  os::Fd file;  // A regular one to write to, or none.

  // With the path of the new file, which is empty for the asker's own.
  void Answer(const Result<std::string>& saved) const;
};

class RequestDesk {
 public:
  RequestDesk() = default;
  RequestDesk(const RequestDesk&) = delete;
  RequestDesk& operator=(const RequestDesk&) = delete;
  ~RequestDesk();

  // Answers for these from now on, and for our own pid. It makes again what a cleaner of /tmp took.
  Status ListenFor(const std::set<pid_t>& pids);
  void AddWakeFds(std::vector<int>& fds) const;
  // It does not wait, and hears only our own user and root.
  std::vector<Asker> TakeAskers();

 private:
  bool IsOurs(const std::string& path) const;
  void RemoveNames(const std::set<std::string>& but);

  os::Fd listener_;
  os::Fd node_;  // Keeps the socket's inode from being given to another.
  std::set<std::string> names_;
  std::vector<os::Fd> silent_;  // They have connected, and not yet asked.
};

// Fails unless `target` has a flight recorder that we may ask.
Result<os::Fd> ConnectToFlightRecorder(pid_t target);
// Waits for the file. `file` is -1 to have the recorder name one; then its path is the result.
Result<std::string> AskToSave(int socket, int file);

}  // namespace hotwick::recorder
