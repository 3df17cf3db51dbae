#pragma once

// A recorder in a process of its own, which never waits for us. So nothing that befalls the view
// or its terminal reaches the target, and the terminal is restored whatever befalls the recorder.

#include <sys/types.h>

#include <csignal>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cli/record_options.h"
#include "cli/top/window.h"
#include "host/attach/target.h"
#include "host/os/file.h"
#include "host/recorder/settings.h"

namespace hotwick::cli::top {

struct FeedJob {
  recorder::Settings settings;
  OutputPaths paths;
  uint64_t window_ns = 0;
  uint64_t refresh_ns = 0;
};

class Feed {
 public:
  struct News {
    std::optional<Window> window;  // The newest.
    std::vector<std::string> warnings;
  };

  static Result<Feed> Attach(const attach::Target& target, const FeedJob& job);
  // `prepare` runs in the new process, which then starts the command and outlives it.
  static Result<Feed> Launch(const std::vector<std::string>& command, const FeedJob& job,
                             const std::function<void()>& prepare);

  // Does not wait.
  News Read();
  // Ends the recording, and no command. So does our own end.
  void Stop() const;

  pid_t pid() const { return pid_; }
  // -1 once the process has gone.
  int fd() const { return socket_.get(); }
  // Set once the recording is over.
  const std::optional<Status>& outcome() const { return outcome_; }
  // Set once the process has gone. It is a launched command's own.
  std::optional<int> exit_code() const { return exit_code_; }
  // What the process holds that is in no file.
  uint64_t MemoryBytes() const;

 private:
  Feed(pid_t pid, os::Fd socket, uint64_t window_ns)
      : pid_(pid), socket_(std::move(socket)), window_ns_(window_ns) {}

  // `work` runs in the new process, with its end of the socket, and gives its exit code.
  static Result<Feed> Fork(uint64_t window_ns, const std::function<int(int)>& work);
  void Reap();

  pid_t pid_;
  os::Fd socket_;
  uint64_t window_ns_;
  std::optional<Status> outcome_;
  std::optional<int> exit_code_;
};

}  // namespace hotwick::cli::top
