#include "host/daemon/status_server.h"

#include <netdb.h>

#include <array>
#include <charconv>
#include <cstring>
#include <sstream>

#include "base/clock.h"

namespace hotwick::daemon {
namespace {

constexpr size_t kMostClients = 32;
constexpr size_t kMostRequestBytes = 8192;
constexpr uint64_t kPatienceNs = 5 * base::kNsPerSecond;

std::string Answer(const std::string& request, const StatusServer::Pages& pages) {
  std::string method;
  std::string target;
  std::istringstream(request) >> method >> target;
  std::string_view status = "405 Method Not Allowed";
  std::string text = "Only GET is served.\n";
  if (method == "GET" || method == "HEAD") {
    const auto page = pages(target.substr(0, target.find('?')));
    status = "404 Not Found";
    if (page) status = page->healthy ? "200 OK" : "503 Service Unavailable";
    text = page ? page->text : "There are /metrics and /healthz.\n";
  }
  return fmt::format(
      "HTTP/1.1 {}\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\nContent-Length: "
      "{}\r\n"
      "Connection: close\r\n\r\n{}",
      status, text.size(), method == "HEAD" ? "" : text);
}

}  // namespace

Result<Address> Address::Parse(const std::string& text) {
  const size_t colon = text.rfind(':');
  std::string host = text.substr(0, colon);
  const std::string port = text.substr(colon + 1);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  if (host == "localhost") host = "127.0.0.1";
  uint16_t number = 0;
  const auto [end, error] = std::from_chars(port.data(), port.data() + port.size(), number);
  const addrinfo wanted{.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (colon == std::string::npos || error != std::errc() || end != port.data() + port.size() ||
      getaddrinfo(host.c_str(), port.c_str(), &wanted, &found) != 0) {
    return Fail("'{}' is not an IP address and a port, as 127.0.0.1:9747 is", text);
  }
  Address address{.size = found->ai_addrlen};
  std::memcpy(&address.bytes, found->ai_addr, address.size);
  freeaddrinfo(found);
  return address;
}

Result<StatusServer> StatusServer::Listen(const std::string& address) {
  const Result<Address> parsed = Address::Parse(address);
  if (!parsed) return parsed.error();
  os::Fd listener(socket(parsed->bytes.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  const int yes = 1;
  if (!listener || setsockopt(listener.get(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes)) != 0 ||
      bind(listener.get(), reinterpret_cast<const sockaddr*>(&parsed->bytes), parsed->size) != 0 ||
      listen(listener.get(), kMostClients) != 0) {
    return Fail("{}; choose another address with --listen",
                FailErrno("cannot listen on {}", address).message);
  }
  return StatusServer(std::move(listener));
}

std::string StatusServer::Describe() const {
  Address own{.size = sizeof(own.bytes)};
  auto* bytes = reinterpret_cast<sockaddr*>(&own.bytes);
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  getsockname(listener_.get(), bytes, &own.size);
  getnameinfo(bytes, own.size, host.data(), host.size(), port.data(), port.size(),
              NI_NUMERICHOST | NI_NUMERICSERV);
  return own.bytes.ss_family == AF_INET6 ? fmt::format("[{}]:{}", host.data(), port.data())
                                         : fmt::format("{}:{}", host.data(), port.data());
}

void StatusServer::AddWakeFds(std::vector<pollfd>& fds) const {
  fds.push_back({listener_.get(), POLLIN});
  for (const Client& client : clients_) fds.push_back({client.socket.get(), POLLIN});
}

void StatusServer::Serve(const Pages& pages, uint64_t now_ns) {
  os::Fd socket(accept4(listener_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
  if (socket) clients_.push_back({std::move(socket), now_ns + kPatienceNs});
  if (clients_.size() > kMostClients) clients_.pop_front();
  for (auto client = clients_.begin(); client != clients_.end();) {
    const bool done = Attend(*client, pages) || now_ns > client->deadline_ns;
    client = done ? clients_.erase(client) : std::next(client);
  }
}

bool StatusServer::Attend(Client& client, const Pages& pages) {
  std::array<char, kMostRequestBytes> bytes;
  const ssize_t count = recv(client.socket.get(), bytes.data(), bytes.size(), 0);
  if (count <= 0) return count == 0 || (errno != EAGAIN && errno != EINTR);
  client.request.append(bytes.data(), count);
  if (client.request.find("\n\r\n") == std::string::npos &&
      client.request.find("\n\n") == std::string::npos) {
    return client.request.size() > kMostRequestBytes;
  }
  // It fits in a socket's buffer.
  const std::string answer = Answer(client.request, pages);
  send(client.socket.get(), answer.data(), answer.size(), MSG_NOSIGNAL);
  return true;
}

}  // namespace hotwick::daemon
