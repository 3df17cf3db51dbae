#pragma once

#include <termios.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/top/drawing.h"
#include "host/os/file.h"

namespace hotwick::cli::top {

// Our controlling terminal. Nothing waits for it, but for a moment in Settle, and it is left as it
// was found. SIGTTOU and SIGTTIN must be blocked.
class Terminal {
 public:
  // Null unless stdout is that terminal, it can move its cursor, and we are in its foreground.
  static std::unique_ptr<Terminal> Open();

  explicit Terminal(os::Fd fd);
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal();

  // Takes the whole screen and single keys, if we are in the foreground.
  void Enter();
  void Leave();
  bool entered() const { return modes_.has_value(); }

  Size size() const;
  // Only when nothing is pending, so that a slow terminal skips pictures.
  void Show(const std::vector<Line>& lines);
  // The next picture is drawn whole.
  void Forget() { shown_.clear(); }

  void Write(std::string_view bytes);
  // Writes what it takes now.
  void Offer();
  // Writes until nothing is pending, or it is stalled.
  void Settle();
  bool pending() const { return !pending_.empty(); }
  // It has taken nothing for two seconds.
  bool stalled() const;

  // What has been typed; none at the end of the input.
  std::optional<std::string> Read();
  bool in_foreground() const;
  bool gone() const { return gone_; }
  int fd() const { return fd_.get(); }

 private:
  os::Fd fd_;
  bool colour_;
  std::optional<termios> modes_;  // As they were.
  std::vector<Line> shown_;
  std::string pending_;
  uint64_t progress_ns_ = 0;
  bool gone_ = false;
};

}  // namespace hotwick::cli::top
