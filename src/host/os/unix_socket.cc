#include "host/os/unix_socket.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/un.h>

#include <array>
#include <cstring>
#include <filesystem>

namespace hotwick::os {
namespace {

using AddressCall = int (*)(int, const sockaddr*, socklen_t);

// sun_path holds 107 bytes, so a longer path is reached through a descriptor of its folder.
Result<Fd> SocketAt(const std::string& path, int type, AddressCall call, std::string_view verb) {
  sockaddr_un address{.sun_family = AF_UNIX};
  std::string reachable = path;
  Fd folder;
  if (path.size() >= sizeof(address.sun_path)) {
    const std::filesystem::path parts(path);
    folder = Fd(open(parts.parent_path().c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
    if (!folder) return FailErrno("cannot {} {}", verb, path);
    reachable = fmt::format("/proc/self/fd/{}/{}", folder.get(), parts.filename().string());
  }
  if (reachable.size() >= sizeof(address.sun_path)) {
    return Fail("cannot {} {}: the name is too long for a socket", verb, path);
  }
  reachable.copy(address.sun_path, reachable.size());
  Fd fd(socket(AF_UNIX, type | SOCK_CLOEXEC, 0));
  // A listener that keeps its backlog full would hold a connect for ever.
  const timeval patience{.tv_sec = 2};
  if (fd) setsockopt(fd.get(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
  if (!fd || call(fd.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)) != 0) {
    return FailErrno("cannot {} {}", verb, path);
  }
  return fd;
}

}  // namespace

Result<Fd> ConnectUnix(const std::string& path, int type) {
  return SocketAt(path, type, connect, "connect to");
}

Result<Fd> ListenUnix(const std::string& path, int type) {
  auto fd = SocketAt(path, type | SOCK_NONBLOCK, bind, "listen on");
  if (fd && listen(fd->get(), SOMAXCONN) != 0) return FailErrno("cannot listen on {}", path);
  return fd;
}

Result<ucred> PeerCredentials(int socket) {
  ucred peer{};
  socklen_t size = sizeof(peer);
  if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) {
    return FailErrno("cannot tell who is at the other end of a socket");
  }
  return peer;
}

bool WaitReadable(int fd, std::chrono::milliseconds timeout) {
  using Clock = std::chrono::steady_clock;
  const auto deadline = Clock::now() + timeout;
  for (;;) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    pollfd wanted{.fd = fd, .events = POLLIN};
    const int ready = poll(&wanted, 1, static_cast<int>(std::max<int64_t>(left.count(), 0)));
    if (ready >= 0 || errno != EINTR) return ready > 0;
  }
}

Status Send(int socket, std::string_view bytes, int passed_fd) {
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  while (!bytes.empty()) {
    iovec data{const_cast<char*>(bytes.data()), bytes.size()};
    msghdr message{.msg_iov = &data, .msg_iovlen = 1};
    if (passed_fd >= 0) {
      message.msg_control = control.data();
      message.msg_controllen = control.size();
      cmsghdr* header = CMSG_FIRSTHDR(&message);
      header->cmsg_len = CMSG_LEN(sizeof(int));
      header->cmsg_level = SOL_SOCKET;
      header->cmsg_type = SCM_RIGHTS;
      std::memcpy(CMSG_DATA(header), &passed_fd, sizeof(int));
    }
    const ssize_t sent = sendmsg(socket, &message, MSG_NOSIGNAL);
    if (sent < 0 && errno == EINTR) continue;
    if (sent < 0) return FailErrno("cannot send to a socket");
    bytes.remove_prefix(sent);
    passed_fd = -1;
  }
  return {};
}

Result<std::string> Receive(int socket, size_t limit, std::chrono::milliseconds timeout) {
  if (!WaitReadable(socket, timeout)) {
    return Error{fmt::format("no answer within {} ms", timeout.count()), ETIMEDOUT};
  }
  std::string bytes(limit, '\0');
  const ssize_t count = recv(socket, bytes.data(), bytes.size(), MSG_DONTWAIT);
  if (count < 0) return FailErrno("cannot read from a socket");
  bytes.resize(count);
  return bytes;
}

}  // namespace hotwick::os
