#pragma once

#include <array>
#include <span>
#include <string_view>

#include "agent/core/guarded_fd.h"
#include "wire/messages.h"

namespace hotwick::agent {

// The agent's end of the socket. It is a plain value: whoever connected closes it.
class Channel {
 public:
  using Buffer = std::array<char, wire::kMaxMessageBytes>;

  // Not connected when nobody listens at `path`, or it is neither our user nor root.
  static Channel Connect(std::string_view path);
  static Channel Of(int socket);

  bool connected() const { return socket_.unchecked() >= 0; }
  const GuardedFd& socket() const { return socket_; }

  // Never blocks: a message that does not fit is lost.
  template <typename Message>
  void Send(const Message& message) const {
    SendBytes(wire::BytesOf(message));
  }
  void SendBytes(std::string_view bytes) const;

  // Waits for a packet; empty at the end. A descriptor that came with it is left in `passed_fd`.
  std::string_view Receive(std::span<char> buffer, int* passed_fd = nullptr) const;

  void ShutDownSending() const;
  void Close();

 private:
  GuardedFd socket_;
};

}  // namespace hotwick::agent
