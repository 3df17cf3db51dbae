#include "host/recorder/jobs/background.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <optional>

#include "base/clock.h"
#include "host/os/file.h"
#include "host/os/paths.h"

namespace hotwick::recorder {
namespace {

Result<std::string> TicketPath(pid_t target) {
  const auto folder = PrivateFolder();
  if (!folder) return folder.error();
  return fmt::format("{}/{}", *folder, target);
}

// Beside the ticket, under a name that is no pid.
std::string FlightPath(const std::filesystem::path& ticket) {
  return ticket.parent_path() / ("flight-" + ticket.filename().string());
}

std::optional<pid_t> LockHolder(int fd) {
  struct flock lock = {.l_type = F_WRLCK};
  if (fcntl(fd, F_GETLK, &lock) != 0 || lock.l_type == F_UNLCK) return std::nullopt;
  return lock.l_pid;
}

void RemoveTicket(const std::string& path) {
  unlink(FlightPath(path).c_str());
  unlink(path.c_str());
}

bool Lock(int fd, int command) {
  struct flock lock = {.l_type = F_WRLCK};
  return fcntl(fd, command, &lock) == 0;
}

// A ticket is NUL-terminated fields: start, recording, page, and at the end the failure or "".
// It is read through `file`, since its recorder may have removed it.
Ticket ReadTicket(pid_t target, const std::string& path, const os::Fd& file, bool running) {
  const auto content = os::ReadFile(os::PathOfFd(file.get()));
  std::vector<std::string> fields;
  for (size_t at = 0, end = 0; content && (end = content->find('\0', at)) != std::string::npos;
       at = end + 1) {
    fields.push_back(content->substr(at, end - at));
  }
  const bool has_outcome = fields.size() > 3;
  fields.resize(4);
  Ticket ticket{.target = target,
                .start_ns = std::strtoull(fields[0].c_str(), nullptr, 10),
                .recording_path = fields[1],
                .page_path = fields[2],
                .failure = fields[3]};
  if (const auto flight = os::ReadFile(FlightPath(path))) {
    ticket.flight_json = flight->substr(0, flight->find('\n'));
    ticket.flight_text = flight->substr(flight->find('\n') + 1);
  }
  if (running) return ticket;
  if (!has_outcome) {
    ticket.failure = ticket.flight_json.empty()
                         ? fmt::format("the recorder was killed; {} holds what it had written",
                                       ticket.recording_path)
                         : "the recorder was killed, and what it had not saved is lost";
  }
  ticket.state = ticket.failure.empty() ? Ticket::State::kFinished : Ticket::State::kFailed;
  return ticket;
}

// Keeps no terminal, pipe or other descriptor of the caller's, whose reader would wait for us.
void Detach(const std::vector<int>& kept_fds) {
  setsid();
  std::error_code failure;
  std::vector<int> inherited;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", failure)) {
    inherited.push_back(std::atoi(entry.path().filename().c_str()));
  }
  for (const int fd : inherited) {
    if (std::ranges::count(kept_fds, fd) == 0) close(fd);
  }
  // Descriptors are handed out lowest first.
  for (int fd = 0; fd >= 0 && fd < STDERR_FILENO;) fd = open("/dev/null", O_RDWR);
}

Status RunWithTicket(const Ticket& ticket, const std::string& path, const BackgroundJob& job,
                     const std::function<void()>& on_sampling, const Unattended* unattended) {
  const auto file = os::Open(path, O_WRONLY | O_CREAT, 0600);
  if (!file) return file.error();
  if (!Lock(file->get(), F_SETLK)) {
    return Fail("process {0} is already being recorded; end that with `hotwick stop --pid {0}`",
                ticket.target);
  }
  unlink(FlightPath(path).c_str());
  if (ftruncate(file->get(), 0) != 0) return FailErrno("cannot write {}", path);
  Status status = os::WriteAll(file->get(),
                               fmt::format("{1}{0}{2}{0}{3}{0}", '\0', base::UnixNs(),
                                           ticket.recording_path, ticket.page_path),
                               path);
  bool started = false;
  if (status) {
    status = job([&] {
      started = true;
      on_sampling();
    });
  }
  if (!started || (status && unattended != nullptr && !unattended->stopped)) RemoveTicket(path);
  // A full disk loses the outcome, and the ticket then reads as a failure all the same.
  (void)os::WriteAll(file->get(), (status ? "" : status.error().message) + '\0', path);
  return status;
}

}  // namespace

std::string PrivateFolderOf(uid_t user) { return fmt::format("/tmp/hotwick-{}", user); }

Result<std::string> PrivateFolder() {
  const std::string folder = PrivateFolderOf(geteuid());
  mkdir(folder.c_str(), 0700);
  struct stat status = {};
  if (lstat(folder.c_str(), &status) != 0) return FailErrno("cannot make {}", folder);
  if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() || (status.st_mode & 077) != 0) {
    return Fail("{} is not a private folder of yours; have it removed", folder);
  }
  return folder;
}

void PostFlight(pid_t target, const std::string& text, const std::string& json) {
  const auto ticket = TicketPath(target);
  if (!ticket) return;
  const std::string path = FlightPath(*ticket);
  const std::string partial = path + ".new";
  const auto file = os::Open(partial, O_WRONLY | O_CREAT | O_TRUNC, 0600);
  if (!file || !os::WriteAll(file->get(), json + '\n' + text, partial) ||
      rename(partial.c_str(), path.c_str()) != 0) {
    unlink(partial.c_str());
  }
}

Status StartInBackground(const Ticket& ticket, const BackgroundJob& job,
                         const Unattended* unattended) {
  const auto path = TicketPath(ticket.target);
  if (!path && unattended == nullptr) return path.error();
  // The recorder answers with a NUL once it samples, or else with why it does not.
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return FailErrno("cannot start the recorder");
  const os::Fd reading(ends[0]);
  os::Fd writing(ends[1]);
  const pid_t recorder = fork();
  if (recorder < 0) return FailErrno("cannot start the recorder");
  if (recorder == 0) {
    std::vector<int> kept_fds = unattended != nullptr ? unattended->kept_fds : std::vector<int>();
    kept_fds.push_back(writing.get());
    Detach(kept_fds);
    const auto answer = [&](std::string_view text) {
      if (writing) (void)os::WriteAll(writing.get(), text, "a pipe");
      writing = {};
    };
    const auto on_sampling = [&] { answer({"\0", 1}); };
    const Status status =
        path ? RunWithTicket(ticket, *path, job, on_sampling, unattended) : job(on_sampling);
    if (!status) answer(status.error().message);
    _exit(status ? 0 : 1);
  }
  writing = {};
  std::array<char, 4096> answer{};
  const ssize_t size = read(reading.get(), answer.data(), answer.size());
  if (size <= 0) return Fail("the recorder ended before sampling began");
  if (answer.front() == '\0') return {};
  return Error{std::string(answer.data(), size)};
}

Result<std::vector<Ticket>> ListBackground() {
  const auto folder = PrivateFolder();
  if (!folder) return folder.error();
  std::vector<Ticket> tickets;
  std::error_code failure;
  for (const auto& entry : std::filesystem::directory_iterator(*folder, failure)) {
    const pid_t target = std::atoi(entry.path().filename().c_str());
    const auto file = os::Open(entry.path(), O_RDWR);
    if (target <= 0 || !file) continue;
    tickets.push_back(ReadTicket(target, entry.path(), *file, LockHolder(file->get()).has_value()));
  }
  std::ranges::sort(tickets, {}, &Ticket::target);
  return tickets;
}

Result<Ticket> StopBackground(pid_t target) {
  const auto path = TicketPath(target);
  if (!path) return path.error();
  const auto file = os::Open(*path, O_RDWR);
  if (!file) {
    return Fail("you have no background recording of process {}; `hotwick status` lists them",
                target);
  }
  if (const auto recorder = LockHolder(file->get())) {
    // The id is 0 for a holder in another pid namespace.
    if (*recorder <= 0 || kill(*recorder, SIGTERM) != 0) {
      return Fail("cannot reach the recorder of process {}; stop it where it was started", target);
    }
    kill(*recorder, SIGCONT);
    if (!Lock(file->get(), F_SETLKW)) return FailErrno("cannot wait for the recorder");
  }
  Ticket ticket = ReadTicket(target, *path, *file, false);
  RemoveTicket(*path);
  return ticket;
}

}  // namespace hotwick::recorder
