#include "cli/top/feed.h"

#include <linux/sockios.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <exception>

#include "base/clock.h"
#include "host/os/unix_socket.h"
#include "host/recorder/follower.h"
#include "host/recorder/jobs/attach_job.h"
#include "host/recorder/jobs/launch_job.h"
#include "host/recording/reader.h"

namespace hotwick::cli::top {
namespace {

// A packet is one of these, and text.
constexpr char kWindow = 'W';  // Its `since_ns`. The recording is in a file that comes with it.
constexpr char kWarning = 'N';
constexpr char kDone = 'D';
constexpr char kFailed = 'F';
constexpr size_t kLongestPacket = 4096;

// A window may end this long before the last flush.
constexpr uint64_t kSpareNs = 3 * base::kNsPerSecond;
// Flushes come about once a second.
constexpr uint64_t kSlackNs = 500 * base::kNsPerMs;

// The recorder's end.
class Sender final : public recorder::Follower {
 public:
  Sender(int socket, const FeedJob& job)
      : socket_(socket), refresh_ns_(job.refresh_ns), recent_(job.window_ns + kSpareNs) {}

  recording::RecentBlocks& recent() override { return recent_; }
  int end_fd() const override { return socket_; }

  void OnFlush(uint64_t now_ns, bool last) override {
    recent_.ForgetOld(now_ns);
    const uint64_t tick_ns = base::MonotonicNs();
    if (!last && (tick_ns + kSlackNs < due_ns_ || UnreadBytes() != 0)) return;
    due_ns_ = tick_ns + (due_ns_ == 0 ? kSlackNs : refresh_ns_);
    const os::Fd file(memfd_create("hotwick-top", MFD_CLOEXEC));
    const Status written = file ? os::WriteAll(file.get(), recent_.Bytes(), "the last samples")
                                : FailErrno("cannot hold the last samples");
    if (!written) return Warn(written.error().message);
    Send(kWindow, std::to_string(recent_.since_ns()), file.get());
  }

  // Room is kept for the last packets.
  void Warn(std::string_view warning) const {
    if (UnreadBytes() < static_cast<int>(16 * kLongestPacket)) Send(kWarning, warning);
  }

  void Conclude(const Status& outcome) const {
    outcome ? Send(kDone, "") : Send(kFailed, outcome.error().message);
  }

 private:
  int UnreadBytes() const {
    int bytes = 0;
    return ioctl(socket_, SIOCOUTQ, &bytes) == 0 ? bytes : 0;
  }

  // It fails when the view has gone.
  void Send(char kind, std::string_view text, int file = -1) const {
    (void)os::Send(socket_, kind + std::string(text.substr(0, kLongestPacket - 1)), file);
  }

  int socket_;
  uint64_t refresh_ns_;
  uint64_t due_ns_ = 0;
  recording::RecentBlocks recent_;
};

recorder::Settings Following(recorder::Settings settings, Sender& sender) {
  settings.follower = &sender;
  return settings;
}

// Empty at the end, and none when there is nothing yet.
std::optional<std::string> Receive(int socket, os::Fd& file) {
  std::string packet(kLongestPacket, '\0');
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  iovec data{packet.data(), packet.size()};
  msghdr message{.msg_iov = &data,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = control.size()};
  const ssize_t size = recvmsg(socket, &message, MSG_CMSG_CLOEXEC);
  if (size < 0 && (errno == EAGAIN || errno == EINTR)) return std::nullopt;
  if (size <= 0) return "";
  if (const cmsghdr* header = CMSG_FIRSTHDR(&message)) {
    int fd = -1;
    std::memcpy(&fd, CMSG_DATA(header), sizeof(fd));
    file = os::Fd(fd);
  }
  packet.resize(size);
  return packet;
}

Result<recording::Recording> ReadWindow(const os::Fd& file) {
  std::string bytes(std::max<off_t>(lseek(file.get(), 0, SEEK_END), 0), '\0');
  if (pread(file.get(), bytes.data(), bytes.size(), 0) != std::ssize(bytes)) {
    return FailErrno("cannot read the last samples");
  }
  return recording::ParseRecording(bytes, "the last samples");
}

}  // namespace

Result<Feed> Feed::Fork(uint64_t window_ns, const std::function<int(int)>& work) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends.data()) != 0) {
    return FailErrno("cannot start the recorder");
  }
  os::Fd ours(ends[0]);
  const os::Fd theirs(ends[1]);
  // With SIGCHLD ignored there would be no exit code to wait for.
  const auto inherited_action = signal(SIGCHLD, SIG_DFL);
  const pid_t pid = fork();
  if (pid < 0) return FailErrno("cannot start the recorder");
  if (pid != 0) return Feed(pid, std::move(ours), window_ns);
  signal(SIGCHLD, inherited_action);
  ours = {};
  // It must not unwind into the view, whose terminal is not its own.
  try {
    _exit(work(theirs.get()));
  } catch (const std::exception& error) {
    (void)os::Send(theirs.get(), kFailed + std::string(error.what()));
    _exit(kExitFailed);
  }
}

Result<Feed> Feed::Attach(const attach::Target& target, const FeedJob& job) {
  return Fork(job.window_ns, [&](int socket) {
    // Ctrl-Z stops only the view, and -d still ends the recording.
    setpgid(0, 0);
    Sender sender(socket, job);
    auto output = job.paths.Reserve();
    sender.Conclude(output ? recorder::RecordAttached(target, Following(job.settings, sender),
                                                      std::move(*output), [] {})
                           : output.error());
    return kExitDone;
  });
}

Result<Feed> Feed::Launch(const std::vector<std::string>& command, const FeedJob& job,
                          const std::function<void()>& prepare) {
  return Fork(job.window_ns, [&](int socket) {
    prepare();
    Sender sender(socket, job);
    auto output = job.paths.Reserve();
    const Result<int> code =
        output ? recorder::RecordLaunched(
                     command, Following(job.settings, sender), std::move(*output),
                     {.on_warning = [&](std::string_view warning) { sender.Warn(warning); },
                      .on_recorded = [&](const Status& outcome) { sender.Conclude(outcome); }})
               : output.error();
    if (!code) sender.Conclude(code.error());
    return code ? *code : kExitFailed;
  });
}

Feed::News Feed::Read() {
  News news;
  for (os::Fd file; socket_;) {
    const std::optional<std::string> packet = Receive(socket_.get(), file);
    if (!packet) break;
    if (packet->empty()) {
      Reap();
      break;
    }
    const std::string text = packet->substr(1);
    if (packet->front() == kWarning) news.warnings.push_back(text);
    if (packet->front() == kDone) outcome_.emplace();
    if (packet->front() == kFailed) outcome_ = Error{text};
    if (packet->front() != kWindow) continue;
    if (auto recording = ReadWindow(file)) {
      news.window = {std::move(*recording), std::strtoull(text.c_str(), nullptr, 10), window_ns_};
    } else {
      news.warnings.push_back(recording.error().message);
    }
  }
  return news;
}

void Feed::Stop() const { shutdown(socket_.get(), SHUT_WR); }

void Feed::Reap() {
  socket_ = {};
  int status = 0;
  while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
  }
  exit_code_ = WIFSIGNALED(status) ? kExitFailed : WEXITSTATUS(status);
  if (!outcome_) {
    outcome_ = Fail("the recorder was ended by signal {}; the target runs on", WTERMSIG(status));
  }
}

uint64_t Feed::MemoryBytes() const {
  const auto status = os::ReadFile(fmt::format("/proc/{}/status", pid_));
  constexpr std::string_view kField = "\nRssAnon:";
  const size_t at = status ? status->find(kField) : std::string::npos;
  if (at == std::string::npos) return 0;
  return std::strtoull(status->c_str() + at + kField.size(), nullptr, 10) << 10;
}

}  // namespace hotwick::cli::top
