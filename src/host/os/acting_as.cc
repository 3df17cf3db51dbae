#include "host/os/acting_as.h"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <string>
#include <string_view>

#include "host/os/file.h"

namespace hotwick::os {
namespace {

// Of one line of /proc/PID/status. `key` begins with a line end, which a name there cannot hold.
std::vector<uint32_t> NumbersAfter(std::string_view status, std::string_view key) {
  std::vector<uint32_t> numbers;
  const size_t start = status.find(key);
  if (start == std::string_view::npos) return numbers;
  const char* end = status.data() + status.size();
  for (const char* next = status.data() + start + key.size(); next < end; ++next) {
    uint32_t number = 0;
    const auto [after, failure] = std::from_chars(next, end, number);
    if (failure != std::errc()) break;
    numbers.push_back(number);
    next = after;
  }
  return numbers;
}

std::vector<gid_t> GroupsOf(pid_t pid) {
  const auto credentials = Credentials::Of(pid);
  return credentials ? credentials->groups : std::vector<gid_t>();
}

}  // namespace

Result<Credentials> Credentials::Of(pid_t pid) {
  const auto status = ReadFile(fmt::format("/proc/{}/status", pid));
  if (!status) return status.error();
  // The real id comes first, and the effective one second.
  const std::vector<uint32_t> uids = NumbersAfter(*status, "\nUid:\t");
  const std::vector<uint32_t> gids = NumbersAfter(*status, "\nGid:\t");
  if (uids.size() < 2 || gids.size() < 2) return Fail("cannot tell whose process {} is", pid);
  return Credentials{uids[1], gids[1], NumbersAfter(*status, "\nGroups:\t")};
}

Result<Credentials> Credentials::OfPeer(int socket) {
  ucred peer{};
  socklen_t size = sizeof(peer);
  if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) {
    return FailErrno("cannot tell who is at the other end of a socket");
  }
  // The first call only tells the size. Before Linux 4.13 both fail, which leaves no groups.
  size = 0;
  getsockopt(socket, SOL_SOCKET, SO_PEERGROUPS, nullptr, &size);
  std::vector<gid_t> groups(size / sizeof(gid_t));
  if (getsockopt(socket, SOL_SOCKET, SO_PEERGROUPS, groups.data(), &size) != 0) groups.clear();
  return Credentials{peer.uid, peer.gid, std::move(groups)};
}

// The raw calls change this thread alone.
ActingAs::ActingAs(const Credentials& credentials)
    : gid_(getegid()),
      switched_(geteuid() == 0 && (credentials.uid != 0 || credentials.gid != gid_)) {
  if (!switched_) return;
  dumpable_ = prctl(PR_GET_DUMPABLE);
  groups_.resize(std::max(getgroups(0, nullptr), 0));
  groups_.resize(std::max(getgroups(static_cast<int>(groups_.size()), groups_.data()), 0));
  // A group that our user namespace cannot name must not leave us with root's.
  if (syscall(SYS_setgroups, credentials.groups.size(), credentials.groups.data()) != 0) {
    syscall(SYS_setgroups, 0, nullptr);
  }
  syscall(SYS_setresgid, -1, credentials.gid, -1);
  syscall(SYS_setresuid, -1, credentials.uid, -1);
}

ActingAs::ActingAs(const TaskStatus& process)
    : ActingAs(Credentials{process.uid, process.gid, GroupsOf(process.process_id)}) {}

ActingAs::~ActingAs() {
  if (!switched_) return;
  syscall(SYS_setresuid, -1, 0, -1);
  syscall(SYS_setresgid, -1, gid_, -1);
  syscall(SYS_setgroups, groups_.size(), groups_.data());
  prctl(PR_SET_DUMPABLE, dumpable_);
}

}  // namespace hotwick::os
