#include "agent/core/channel.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

namespace hotwick::agent {
namespace {

bool PeerIsTrusted(int fd) {
  ucred peer{};
  socklen_t size = sizeof(peer);
  return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
         (peer.uid == 0 || peer.uid == geteuid());
}

// A program that has closed a standard stream may still read or write its number, or replace it.
int NewSocket() {
  const int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
  if (fd < 0 || fd > STDERR_FILENO) return fd;
  const int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  close(fd);
  return moved;
}

}  // namespace

Channel Channel::Connect(std::string_view path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.size() >= sizeof(address.sun_path)) return {};
  std::copy(path.begin(), path.end(), address.sun_path);

  const int fd = NewSocket();
  if (fd < 0) return {};
  // This bounds connect, which waits while the recorder's backlog is full.
  const timeval patience{.tv_sec = 1};
  setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
  if (connect(fd, reinterpret_cast<const sockaddr*>(&address), sizeof(address)) != 0 ||
      !PeerIsTrusted(fd)) {
    close(fd);
    return {};
  }
  return Of(fd);
}

Channel Channel::Of(int socket) {
  Channel channel;
  channel.socket_ = GuardedFd(socket);
  return channel;
}

std::string_view Channel::Receive(std::span<char> buffer, int* passed_fd) const {
  iovec data{buffer.data(), buffer.size()};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{.msg_iov = &data, .msg_iovlen = 1};
  if (passed_fd != nullptr) {
    message.msg_control = control.data();
    message.msg_controllen = CMSG_LEN(sizeof(int));
  }
  ssize_t size = -1;
  while (size < 0) {
    size = recvmsg(socket_.Checked(), &message, MSG_CMSG_CLOEXEC);
    if (size < 0 && errno != EINTR) return {};
  }
  const cmsghdr* header = CMSG_FIRSTHDR(&message);
  if (passed_fd != nullptr && header != nullptr && header->cmsg_type == SCM_RIGHTS) {
    std::memcpy(passed_fd, CMSG_DATA(header), sizeof(int));
  }
  return {buffer.data(), static_cast<size_t>(size)};
}

void Channel::ShutDownSending() const { shutdown(socket_.Checked(), SHUT_WR); }

void Channel::Close() {
  // A forked child may hold the socket too, and must not keep the recorder waiting.
  shutdown(socket_.Checked(), SHUT_RDWR);
  socket_.Close();
}

void Channel::SendBytes(std::string_view bytes) const {
  send(socket_.Checked(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
}

}  // namespace hotwick::agent
