#include "cli/probe/outbox.h"

#include <poll.h>

#include <climits>

#include "base/clock.h"
#include "host/os/file.h"

namespace hotwick::cli {

Status Outbox::Drain() {
  Write(true);
  return closed() && status_.error().error_number == EPIPE ? Status{} : status_;
}

bool Outbox::AwaitRoom(bool waits) {
  constexpr int kPatienceMs = 20;
  pollfd watched{fd_, POLLOUT};
  stalled_ = poll(&watched, 1, waits ? -1 : stalled_ ? 0 : kPatienceMs) == 0;
  return !stalled_;
}

// A pipe that has room takes PIPE_BUF bytes at once and whole, so a launched program that shares it
// cannot come between the parts of a shorter line.
void Outbox::Write(bool waits) {
  constexpr uint64_t kLongestNs = 200 * base::kNsPerMs;
  const uint64_t end_ns = waits ? UINT64_MAX : base::MonotonicNs() + kLongestNs;
  std::string_view rest = pending_;
  while (!rest.empty() && !closed() && base::MonotonicNs() < end_ns && AwaitRoom(waits)) {
    std::string_view part = rest.substr(0, PIPE_BUF);
    if (const size_t last = part.rfind('\n'); last != std::string_view::npos) {
      part = part.substr(0, last + 1);
    }
    status_ = os::WriteAll(fd_, part, "to stdout");
    rest.remove_prefix(part.size());
  }
  pending_.erase(0, closed() ? pending_.size() : pending_.size() - rest.size());
}

}  // namespace hotwick::cli
