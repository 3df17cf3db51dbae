#include "cli/progress.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <string>
#include <thread>

#include "cli/units.h"
#include "host/os/file.h"
#include "host/os/progress.h"
#include "host/os/text.h"

namespace hotwick::cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kMoment{500};
constexpr std::chrono::milliseconds kRedraw{100};
constexpr std::string_view kEraseRest = "\x1b[K";

bool StderrTakesProgress() {
  const char* const terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && std::getenv("NO_COLOR") == nullptr &&
         (terminal == nullptr || std::string_view(terminal) != "dumb");
}

bool IsInBackground() {
  const pid_t foreground = tcgetpgrp(STDERR_FILENO);
  return foreground > 0 && foreground != getpgrp();
}

// A line that wraps cannot be erased.
size_t RoomOnLine() {
  winsize size{};
  const bool known = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col != 0;
  return known ? size.ws_col - 1 : 79;
}

std::string DescribeBytes() {
  const uint64_t done = os::CurrentProgress().done;
  const uint64_t total = os::CurrentProgress().total;
  if (total == 0) return done == 0 ? "" : ": " + FormatSize(done);
  return fmt::format(": {}% of {}", 100 * std::min(done, total) / total, FormatSize(total));
}

class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { End(); }

  void Show(std::string_view stage) {
    const std::lock_guard lock(mutex_);
    stage_ = os::TerminalSafe(stage);
    os::SetProgress(0, 0);
    if (!painter_.joinable()) painter_ = std::thread([this] { Paint(); });
  }

  void End() {
    if (!painter_.joinable()) return;
    {
      const std::unique_lock lock = Hide();
      stage_.clear();
    }
    ended_.notify_one();
    painter_.join();
  }

  std::unique_lock<std::mutex> Hide() {
    std::unique_lock lock(mutex_);
    if (std::exchange(drawn_, false)) Draw("");
    return lock;
  }

 private:
  void Paint() {
    const Clock::time_point start = Clock::now();
    std::unique_lock lock(mutex_);
    for (auto pause = kMoment; !ended_.wait_for(lock, pause, [&] { return stage_.empty(); });
         pause = kRedraw) {
      if (IsInBackground()) continue;
      const std::chrono::duration<double> taken = Clock::now() - start;
      const std::string figures = fmt::format("{} ({:.1f}s)", DescribeBytes(), taken.count());
      const size_t room = RoomOnLine();
      const std::string stage =
          os::KeepStart("hotwick: " + stage_, room - std::min(room / 2, figures.size()));
      Draw(os::KeepStart(stage + figures, room));
      drawn_ = true;
    }
  }

  static void Draw(std::string_view text) {
    (void)os::WriteAll(STDERR_FILENO, fmt::format("\r{}{}", text, kEraseRest), "stderr");
  }

  std::mutex mutex_;
  std::condition_variable ended_;
  std::string stage_;  // Empty once the work has ended.
  bool drawn_ = false;
  std::thread painter_;
};

ProgressLine& TheLine() {
  static ProgressLine line;
  return line;
}

}  // namespace

void ShowProgress(std::string_view stage) {
  if (StderrTakesProgress()) TheLine().Show(stage);
}

void EndProgress() { TheLine().End(); }

std::unique_lock<std::mutex> HideProgress() { return TheLine().Hide(); }

}  // namespace hotwick::cli
