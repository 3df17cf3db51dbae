#include "cli/top/terminal.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "base/clock.h"
#include "cli/views/screen.h"
#include "host/os/text.h"

namespace hotwick::cli::top {
namespace {

constexpr uint64_t kPatienceNs = 2 * base::kNsPerSecond;

// The other screen, no cursor, and no wrapping: a terminal may think a character wider than we do.
constexpr std::string_view kEnterScreen = "\x1b[?1049h\x1b[?25l\x1b[?7l";
constexpr std::string_view kLeaveScreen = "\x1b[?7h\x1b[?25h\r\x1b[K\x1b[?1049l";

// By Style.
constexpr auto kStyles = std::to_array<std::string_view>({"", "\x1b[1m", "\x1b[7m", "\x1b[1;33m"});

}  // namespace

std::unique_ptr<Terminal> Terminal::Open() {
  const char* const type = std::getenv("TERM");
  if (type != nullptr && std::string_view(type) == "dumb") return nullptr;
  if (tcgetpgrp(STDOUT_FILENO) != getpgrp()) return nullptr;
  // Opened anew, since all who share a descriptor share whether it blocks.
  auto fd = os::Open("/dev/tty", O_RDWR | O_NONBLOCK | O_NOCTTY);
  return fd ? std::make_unique<Terminal>(std::move(*fd)) : nullptr;
}

Terminal::Terminal(os::Fd fd) : fd_(std::move(fd)), colour_(StdoutTakesColour()) {}

Terminal::~Terminal() {
  Leave();
  Settle();
}

void Terminal::Enter() {
  termios modes{};
  if (entered() || !in_foreground() || tcgetattr(fd(), &modes) != 0) return;
  modes_ = modes;
  // Ctrl-C and Ctrl-Z stay signals.
  modes.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO | IEXTEN);
  modes.c_cc[VMIN] = 1;
  modes.c_cc[VTIME] = 0;
  tcsetattr(fd(), TCSANOW, &modes);
  Forget();
  Write(kEnterScreen);
}

void Terminal::Leave() {
  if (!modes_) return;
  tcsetattr(fd(), TCSANOW, &*modes_);
  modes_.reset();
  Write(kLeaveScreen);
}

Size Terminal::size() const {
  winsize window{};
  if (ioctl(fd(), TIOCGWINSZ, &window) != 0 || window.ws_row == 0 || window.ws_col == 0) {
    return {80, 24};
  }
  return {window.ws_col, window.ws_row};
}

void Terminal::Show(const std::vector<Line>& lines) {
  const size_t columns = size().columns;
  std::string bytes;
  for (size_t row = 0; row < lines.size(); ++row) {
    const auto& [text, style] = lines[row];
    if (row < shown_.size() && shown_[row] == lines[row]) continue;
    bytes += fmt::format("\x1b[{};1H\x1b[K", row + 1);
    if (!colour_ || style == Style::kPlain) {
      bytes += text;
      continue;
    }
    const size_t padding =
        style == Style::kSelected ? columns - std::min(columns, os::Columns(text)) : 0;
    bytes.append(kStyles.at(static_cast<size_t>(style)))
        .append(text)
        .append(padding, ' ')
        .append("\x1b[0m");
  }
  shown_ = lines;
  Write(bytes);
}

void Terminal::Write(std::string_view bytes) {
  if (!pending()) progress_ns_ = base::MonotonicNs();
  pending_ += bytes;
  Offer();
}

void Terminal::Offer() {
  while (pending() && !gone_) {
    const ssize_t count = write(fd(), pending_.data(), pending_.size());
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) return;
    gone_ = count <= 0;
    pending_.erase(0, gone_ ? 0 : count);
    progress_ns_ = base::MonotonicNs();
  }
  pending_.clear();
}

void Terminal::Settle() {
  for (Offer(); pending() && !stalled(); Offer()) {
    pollfd room{fd(), POLLOUT};
    poll(&room, 1, 100);
  }
}

bool Terminal::stalled() const {
  return pending() && base::MonotonicNs() > progress_ns_ + kPatienceNs;
}

std::optional<std::string> Terminal::Read() {
  std::array<char, 4096> bytes{};
  const ssize_t count = read(fd(), bytes.data(), bytes.size());
  if (count > 0) return std::string(bytes.data(), count);
  if (count < 0 && (errno == EAGAIN || errno == EINTR)) return "";
  // One that has hung up has no foreground.
  gone_ |= tcgetpgrp(fd()) < 0;
  return count < 0 && !gone_ ? std::optional<std::string>("") : std::nullopt;
}

bool Terminal::in_foreground() const { return !gone_ && tcgetpgrp(fd()) == getpgrp(); }

}  // namespace hotwick::cli::top
