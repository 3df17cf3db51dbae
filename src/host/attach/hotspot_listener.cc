#include "host/attach/hotspot_listener.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <thread>

#include "host/attach/hotspot_state.h"
#include "host/os/acting_as.h"
#include "host/os/paths.h"
#include "host/os/target_root.h"
#include "host/os/unix_socket.h"

namespace hotwick::attach {
namespace {

using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace)
using Clock = std::chrono::steady_clock;

constexpr auto kPatience = 10s;
constexpr std::string_view kOrLaunch = "or launch it with `hotwick record -- COMMAND`";

// False when time runs out first.
template <typename Done>
bool PollUntil(Done done) {
  const auto start = Clock::now();
  while (!done()) {
    const auto waited = Clock::now() - start;
    if (waited > kPatience) return false;
    std::this_thread::sleep_for(std::clamp<Clock::duration>(waited / 8, 200us, 20ms));
  }
  return true;
}

class Listener {
 public:
  Listener(const Target& target, os::Fd tmp)
      : target_(target),
        tmp_(std::move(tmp)),
        socket_name_(fmt::format(".java_pid{}", target.status.own_id)),
        trigger_name_(fmt::format(".attach_pid{}", target.status.own_id)) {}

  Result<os::Fd> Reach(HotSpotState state) const {
    auto connection = Connect();
    if (connection || !NobodyListens(connection.error())) return connection;
    if (state == HotSpotState::kTakesNoSignal) {
      // Such a JVM starts its listener by itself, perhaps just now.
      if (!SocketIsLost() && PollUntil([&] { return Settled(connection); })) return connection;
      return CheckRenewal(state).error();
    }
    if (SocketIsLost()) {
      if (const Status renews = CheckRenewal(state); !renews) return renews.error();
      // It renews only a socket that is absent.
      if (unlinkat(tmp_.get(), socket_name_.c_str(), 0) != 0 && errno != ENOENT) {
        return FailErrno("cannot remove the stale /tmp/{} of process {}", socket_name_,
                         target_.pid);
      }
    } else if (Settled(connection)) {
      return connection;
    }
    return Trigger();
  }

  Status Check(HotSpotState state) const {
    if (HotSpotIsListening(target_.pid, "/tmp/" + socket_name_)) {
      struct stat status {};
      if (fstatat(tmp_.get(), socket_name_.c_str(), &status, 0) == 0) return {};
      if (Status renews = CheckRenewal(state); !renews) return renews;
    }
    if (Status clear = CheckWorkingFolder(); !clear) return clear;
    const os::ActingAs acting(target_.status);
    return faccessat(tmp_.get(), ".", W_OK | X_OK, AT_EACCESS) == 0 ? Status{} : TmpIsClosed();
  }

 private:
  // Whether a lost socket can be had again.
  Status CheckRenewal(HotSpotState state) const {
    if (state == HotSpotState::kTakesNoSignal) {
      return Fail("process {} takes no signals (-Xrs) and has lost its /tmp/{}; restart it, {}",
                  target_.pid, socket_name_, kOrLaunch);
    }
    if (HotSpotRenewsSocket(target_)) return {};
    return Fail("process {} has lost its /tmp/{} and is too old to renew it; restart it, {}",
                target_.pid, socket_name_, kOrLaunch);
  }

  static bool NobodyListens(const Error& error) {
    return error.error_number == ENOENT || error.error_number == ECONNREFUSED;
  }

  bool Settled(Result<os::Fd>& connection) const {
    connection = Connect();
    return connection || !NobodyListens(connection.error());
  }

  // A listener that is just starting has its socket under another name for a moment.
  bool SocketIsLost() const {
    struct stat status {};
    if (!HotSpotIsListening(target_.pid, "/tmp/" + socket_name_)) return false;
    PollUntil(
        [&] { return fstatat(tmp_.get(), (socket_name_ + ".tmp").c_str(), &status, 0) != 0; });
    return !Connect();
  }

  Result<os::Fd> Connect() const {
    const os::Fd file(openat(tmp_.get(), socket_name_.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
    if (!file) return FailErrno("cannot reach /tmp/{} of process {}", socket_name_, target_.pid);
    auto connection = [&] {
      // JDK 8 talks only to its own effective user and group, even if we are root.
      const os::ActingAs acting(target_.status);
      return os::ConnectUnix(os::PathOfFd(file.get()), SOCK_STREAM | SOCK_NONBLOCK);
    }();
    if (!connection) {
      errno = connection.error().error_number;
      return FailErrno("cannot connect to /tmp/{} of process {}", socket_name_, target_.pid);
    }
    const auto peer = os::PeerCredentials(connection->get());
    if (!peer) return peer.error();
    if (peer->pid == target_.pid) return connection;
    return Fail("/tmp/{} of process {} belongs to another process; give each its own /tmp, {}",
                socket_name_, target_.pid, kOrLaunch);
  }

  // The JVM looks for the trigger there first, and no further if a stranger's file is there.
  Status CheckWorkingFolder() const {
    struct stat status {};
    const std::string earlier = fmt::format("/proc/{}/cwd/{}", target_.pid, trigger_name_);
    if (lstat(earlier.c_str(), &status) == 0 &&
        (status.st_uid != target_.status.uid || S_ISLNK(status.st_mode))) {
      return Fail("{} would make process {} dump its threads; remove that file", earlier,
                  target_.pid);
    }
    return {};
  }

  Error TmpIsClosed() const {
    return FailErrno("attaching needs a /tmp that process {} can write; cannot create {} there",
                     target_.pid, trigger_name_);
  }

  Status CreateTrigger() const {
    unlinkat(tmp_.get(), trigger_name_.c_str(), 0);
    if (Status clear = CheckWorkingFolder(); !clear) return clear;
    const os::ActingAs acting(target_.status);
    const os::Fd file(openat(tmp_.get(), trigger_name_.c_str(),
                             O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR));
    if (!file) return TmpIsClosed();
    struct stat status {};
    if (fstat(file.get(), &status) == 0 && status.st_uid == target_.status.uid) return {};
    unlinkat(tmp_.get(), trigger_name_.c_str(), 0);
    return Fail("process {} would not trust our files; attach as its user, or as root",
                target_.pid);
  }

  Result<os::Fd> Trigger() const {
    if (const Status created = CreateTrigger(); !created) return created.error();
    auto connection = SignalAndWait();
    unlinkat(tmp_.get(), trigger_name_.c_str(), 0);
    return connection;
  }

  Result<os::Fd> SignalAndWait() const {
    if (kill(target_.pid, SIGQUIT) != 0) return FailErrno("cannot signal process {}", target_.pid);
    Result<os::Fd> connection = os::Fd();
    const bool in_time = PollUntil([&] {
      if (Settled(connection)) return true;
      const auto status = os::ReadTaskStatus(target_.pid);
      if (status && status->state != 'Z') return false;
      connection = Fail("process {} has ended", target_.pid);
      return true;
    });
    if (in_time) return connection;
    return Fail("process {} did not open its attach socket within {} s; try again, {}", target_.pid,
                kPatience.count(), kOrLaunch);
  }

  const Target& target_;
  os::Fd tmp_;
  std::string socket_name_;
  std::string trigger_name_;
};

Result<os::Fd> LocateTmp(const Target& target) {
  const auto root = os::TargetRoot::Of(target.pid);
  if (!root) return root.error();
  if (auto tmp = root->Locate("/tmp")) return tmp;
  return Fail("process {} has no /tmp, which attaching needs; give it one, {}", target.pid,
              kOrLaunch);
}

}  // namespace

Result<os::Fd> ConnectToHotSpot(const Target& target) {
  // If two of us signalled at once, the second signal would print a dump.
  const auto turn = os::Open(fmt::format("/proc/{}", target.pid), O_RDONLY | O_DIRECTORY);
  if (!turn) return Fail("process {} has ended", target.pid);
  PollUntil([&] { return flock(turn->get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK; });

  Result<HotSpotState> state = HotSpotState::kStarting;
  if (!PollUntil([&] {
        state = ReadHotSpotState(target);
        return !state || *state != HotSpotState::kStarting;
      })) {
    return Fail("the JVM in process {} was still starting after {} s; try again, {}", target.pid,
                kPatience.count(), kOrLaunch);
  }
  if (!state) return state.error();

  auto tmp = LocateTmp(target);
  if (!tmp) return tmp.error();
  return Listener(target, std::move(*tmp)).Reach(*state);
}

Status CheckHotSpotListener(const Target& target) {
  const auto state = ReadHotSpotState(target);
  auto tmp = state ? LocateTmp(target) : state.error();
  if (!tmp) return tmp.error();
  return Listener(target, std::move(*tmp)).Check(*state);
}

}  // namespace hotwick::attach
