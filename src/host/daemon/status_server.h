#pragma once

#include <poll.h>
#include <sys/socket.h>

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/os/file.h"
#include "host/os/result.h"

namespace hotwick::daemon {

struct Address {
  // As in "127.0.0.1:9747" and "[::]:9747". No name is looked up.
  static Result<Address> Parse(const std::string& text);

  sockaddr_storage bytes{};
  socklen_t size = 0;
};

// Answers GET and HEAD with a few kilobytes of text. It never waits, so no client can hold us up.
class StatusServer {
 public:
  struct Page {
    bool healthy = true;
    std::string text;
  };
  using Pages = std::function<std::optional<Page>(std::string_view path)>;

  static Result<StatusServer> Listen(const std::string& address);

  // With the port that the kernel chose for 0.
  std::string Describe() const;
  void AddWakeFds(std::vector<pollfd>& fds) const;
  void Serve(const Pages& pages, uint64_t now_ns);

 private:
  struct Client {
    os::Fd socket;
    uint64_t deadline_ns = 0;
    std::string request;
  };

  explicit StatusServer(os::Fd listener) : listener_(std::move(listener)) {}

  // Whether it is done with.
  static bool Attend(Client& client, const Pages& pages);

  os::Fd listener_;
  std::deque<Client> clients_;
};

}  // namespace hotwick::daemon
