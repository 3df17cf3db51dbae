#include "host/recorder/flight/requests.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <filesystem>

#include "host/os/machine.h"
#include "host/os/process.h"
#include "host/os/unix_socket.h"
#include "host/recorder/jobs/background.h"

namespace hotwick::recorder {
namespace {

// An answer is one of these two letters, and then the path or the error.
constexpr std::string_view kRequest = "save";
constexpr char kSaved = '+';
constexpr char kFailed = '-';

constexpr size_t kMostSilent = 16;
constexpr size_t kMostAnswerBytes = 8192;
constexpr std::chrono::seconds kPatience{120};

std::string NameFor(const std::string& folder, pid_t pid) {
  return fmt::format("{}/save-{}", folder, pid);
}

// True if it has asked, and in due form.
bool ReadRequest(Asker& asker) {
  std::array<char, 16> text{};
  alignas(cmsghdr) std::array<char, CMSG_LEN(sizeof(int))> control{};
  iovec data{text.data(), text.size()};
  msghdr message{.msg_iov = &data,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = control.size()};
  const ssize_t size = recvmsg(asker.socket.get(), &message, MSG_CMSG_CLOEXEC);
  if (size <= 0) return false;
  if (const cmsghdr* header = CMSG_FIRSTHDR(&message);
      header != nullptr && header->cmsg_type == SCM_RIGHTS && header->cmsg_len == control.size()) {
    int fd = -1;
    std::memcpy(&fd, CMSG_DATA(header), sizeof(fd));
    asker.file = os::Fd(fd);
  }
  if (std::string_view(text.data(), size) != kRequest || (message.msg_flags & MSG_CTRUNC) != 0) {
    asker.Answer(
        Fail("the flight recorder could not read the request; use the same hotwick for both"));
    return false;
  }
  // A pipe that nobody reads would hold up every later save.
  if (!asker.file || os::IsRegular(asker.file.get())) return true;
  asker.Answer(Fail("a save goes to a file, not to a pipe or a device; choose another with -o"));
  return false;
}

}  // namespace

void Asker::Answer(const Result<std::string>& saved) const {
  // It may have gone.
  (void)os::Send(socket.get(), saved ? kSaved + *saved : kFailed + saved.error().message);
}

RequestDesk::~RequestDesk() { RemoveNames({}); }

bool RequestDesk::IsOurs(const std::string& path) const {
  struct stat ours = {};
  struct stat named = {};
  return fstat(node_.get(), &ours) == 0 && lstat(path.c_str(), &named) == 0 &&
         ours.st_dev == named.st_dev && ours.st_ino == named.st_ino;
}

// The next recorder of a process may have taken its name already.
void RequestDesk::RemoveNames(const std::set<std::string>& but) {
  for (const std::string& name : names_) {
    if (!but.contains(name) && IsOurs(name)) unlink(name.c_str());
  }
}

Status RequestDesk::ListenFor(const std::set<pid_t>& pids) {
  const auto folder = PrivateFolder();
  if (!folder) return folder.error();
  const std::string own = NameFor(*folder, getpid());
  std::set<std::string> names{own};
  for (const pid_t pid : pids) names.insert(NameFor(*folder, pid));
  RemoveNames(names);
  names_ = std::move(names);
  if (!IsOurs(own)) {
    unlink(own.c_str());
    auto listener = os::ListenUnix(own, SOCK_SEQPACKET);
    if (!listener) return listener.error();
    listener_ = std::move(*listener);
    node_ = os::Fd(open(own.c_str(), O_PATH | O_CLOEXEC));
  }
  for (const std::string& name : names_) {
    if (name == own || IsOurs(name)) continue;
    unlink(name.c_str());
    if (link(own.c_str(), name.c_str()) != 0) return FailErrno("cannot make {}", name);
  }
  return {};
}

void RequestDesk::AddWakeFds(std::vector<int>& fds) const {
  fds.push_back(listener_.get());
  for (const os::Fd& socket : silent_) fds.push_back(socket.get());
}

std::vector<Asker> RequestDesk::TakeAskers() {
  if (os::Fd socket{accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)}) {
    const auto peer = os::PeerCredentials(socket.get());
    if (silent_.size() == kMostSilent) silent_.erase(silent_.begin());
    if (peer && (peer->uid == 0 || peer->uid == geteuid())) silent_.push_back(std::move(socket));
  }
  std::vector<Asker> askers;
  for (os::Fd& socket : std::exchange(silent_, {})) {
    if (!os::WaitReadable(socket.get(), {})) {
      silent_.push_back(std::move(socket));
    } else if (Asker asker{std::move(socket)}; ReadRequest(asker)) {
      askers.push_back(std::move(asker));
    }
  }
  return askers;
}

Result<os::Fd> ConnectToFlightRecorder(pid_t target) {
  const auto status = os::ReadTaskStatus(target);
  if (!status)
    return Fail("there is no process {}; `hotwick ps` lists those that can be recorded", target);
  // A recorder is root's or its target's user's, and only root may ask another user's.
  std::vector<uid_t> users{geteuid()};
  if (geteuid() == 0 && status->uid != 0) users.push_back(status->uid);
  for (const uid_t user : users) {
    auto socket = os::ConnectUnix(NameFor(PrivateFolderOf(user), target), SOCK_SEQPACKET);
    const auto peer = socket ? os::PeerCredentials(socket->get()) : Error{};
    if (peer && peer->uid == user) return socket;
  }
  return Fail(
      "process {0} has no flight recorder{1}; `hotwick start --keep 5m --pid {0}` begins one",
      target, geteuid() == 0 ? "" : " of yours");
}

Result<std::string> AskToSave(int socket, int file) {
  const Status sent = os::Send(socket, kRequest, file);
  const auto answer = sent ? os::Receive(socket, kMostAnswerBytes, kPatience) : sent.error();
  if (!answer && answer.error().error_number == ETIMEDOUT) {
    return Fail("the flight recorder did not answer within {} s; check that it is not stopped",
                kPatience.count());
  }
  if (!answer || answer->empty()) {
    return Fail("the flight recorder ended before it could save; its output has what it held");
  }
  if (answer->front() != kSaved) return Error{answer->substr(1)};
  return answer->substr(1);
}

}  // namespace hotwick::recorder
