#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "host/os/result.h"

namespace hotwick::cli {

// Holds text for a reader that may be slow or stopped, such as a pager. Waiting for it would keep
// the probe in the target past its time.
class Outbox {
 public:
  explicit Outbox(int fd) : fd_(fd) {}

  void Add(std::string_view lines) { pending_.append(lines); }
  // Writes what the reader takes now.
  void Offer() { Write(false); }
  // Writes all. A reader that has gone is no failure.
  Status Drain();

  bool empty() const { return pending_.empty(); }
  bool full() const { return pending_.size() >= kMostPending; }
  bool closed() const { return !status_; }

 private:
  static constexpr size_t kMostPending = size_t{16} << 20;

  void Write(bool waits);
  bool AwaitRoom(bool waits);

  int fd_;
  std::string pending_;
  bool stalled_ = false;
  Status status_;
};

}  // namespace hotwick::cli
