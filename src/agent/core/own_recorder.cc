#include "agent/core/own_recorder.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "base/clock.h"
#include "base/text.h"
#include "wire/own_recorder.h"

namespace hotwick::agent {
namespace {

using Path = base::Text<PATH_MAX>;

Path RecorderPath() {
  Dl_info agent{};
  std::array<char, PATH_MAX> real{};
  Path path;
  if (dladdr(reinterpret_cast<void*>(&RecorderPath), &agent) != 0 &&
      realpath(agent.dli_fname, real.data()) != nullptr) {
    path.Append(real.data());
  }
  for (int step = 0; step < 2; ++step) path.Truncate(path.view().rfind('/'));
  return path.Append("/bin/hotwick");
}

// A program that began with a standard stream closed must not find ours in its place.
bool MoveAboveStreams(std::array<int, 2>& ends) {
  for (int& end : ends) {
    const int low = std::exchange(end, fcntl(end, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
    close(low);
  }
  return ends[0] >= 0 && ends[1] >= 0;
}

// Gives an errno, or 0.
int Spawn(pid_t& child, const Path& path, std::string_view options, int socket, int lifeline) {
  if (options.size() > wire::kMaxOwnOptionsBytes) return E2BIG;
  // Before glibc 2.24, posix_spawn does not tell when the program could not be run.
  if (access(path.c_str(), X_OK) != 0) return errno;
  base::Text<wire::kMaxOwnOptionsBytes> text;
  const std::array<const char*, 4> words = {path.c_str(), wire::kOwnRecorderWord,
                                            text.Append(options).c_str(), nullptr};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  int error = posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO);
  if (error == 0) error = posix_spawn_file_actions_adddup2(&actions, lifeline, STDOUT_FILENO);
  if (error == 0) {
    error = posix_spawn(&child, path.c_str(), &actions, nullptr,
                        const_cast<char* const*>(words.data()), environ);
  }
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

void Complain(const Path& path, int error) {
  base::Text<PATH_MAX + 256> line;
  line.Append("hotwick: cannot start ").Append(path.view()).Append(": ").Append(strerror(error));
  line.Append("; the program runs on, and is not recorded\n");
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, line.c_str(), line.size());
}

}  // namespace

Channel OwnRecorder::Start(std::string_view options) {
  const Path path = RecorderPath();
  std::array sockets{-1, -1};
  std::array pipes{-1, -1};
  const bool joined = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets.data()) == 0 &&
                      MoveAboveStreams(sockets) && pipe2(pipes.data(), O_CLOEXEC) == 0 &&
                      MoveAboveStreams(pipes);
  const int error = joined ? Spawn(child_, path, options, sockets[1], pipes[1]) : errno;
  close(sockets[1]);
  close(pipes[1]);
  if (error == 0) {
    lifeline_ = GuardedFd(pipes[0]);
    return Channel::Of(sockets[0]);
  }
  child_ = 0;
  close(sockets[0]);
  close(pipes[0]);
  Complain(path, error);
  return {};
}

void OwnRecorder::Reap() {
  if (child_ == 0) return;
  while (waitpid(child_, nullptr, 0) < 0 && errno == EINTR) {
  }
  child_ = 0;
}

void OwnRecorder::End(uint64_t patience_ns) {
  Reap();
  pollfd ended{.fd = lifeline_.Checked(), .events = POLLIN};
  const timespec patience = base::ToTimespec(patience_ns);
  if (ended.fd >= 0) ppoll(&ended, 1, &patience, nullptr);
  lifeline_.Close();
}

}  // namespace hotwick::agent
