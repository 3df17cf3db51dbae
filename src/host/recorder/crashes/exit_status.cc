#include "host/recorder/crashes/exit_status.h"

#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <vector>

#include "host/os/process.h"
#include "host/os/stat_fields.h"
#include "host/recorder/kept_file.h"

namespace hotwick::recorder {
namespace {

using os::StatFields;

// The kernel's PF_EXITING and PF_SIGNALED.
constexpr uint64_t kExiting = 0x4;
constexpr uint64_t kSignalled = 0x400;

ExitStatus Decode(int status) {
  if (!WIFSIGNALED(status)) return {.code = WEXITSTATUS(status)};
  return {WTERMSIG(status), 128 + WTERMSIG(status), WCOREDUMP(status) != 0};
}

// PIDFD_GET_INFO with PIDFD_INFO_EXIT, which older headers lack.
std::optional<ExitStatus> StatusOfReaped(int pidfd) {
  constexpr uint64_t kWantsExit = 1U << 3;
  struct Info {
    uint64_t mask = kWantsExit;
    std::array<uint32_t, 13> ids{};
    int32_t status = 0;
  } info;
  if (ioctl(pidfd, _IOWR(0xff, 11, Info), &info) != 0 || (info.mask & kWantsExit) == 0) return {};
  return Decode(info.status);
}

}  // namespace

std::string SignalName(int signal) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"HUP",  "INT",  "QUIT", "ILL",    "TRAP",   "ABRT",  "BUS",  "FPE",  "KILL", "USR1", "SEGV",
       "USR2", "PIPE", "ALRM", "TERM",   "STKFLT", "CHLD",  "CONT", "STOP", "TSTP", "TTIN", "TTOU",
       "URG",  "XCPU", "XFSZ", "VTALRM", "PROF",   "WINCH", "IO",   "PWR",  "SYS"});
  const size_t index = static_cast<size_t>(signal) - 1;
  return index < kNames.size() ? fmt::format("SIG{}", kNames.at(index))
                               : fmt::format("signal {}", signal);
}

ExitWatch::ExitWatch(pid_t pid)
    : pidfd_(static_cast<int>(syscall(SYS_pidfd_open, pid, 0))),
      stat_(KeepFile(fmt::format("/proc/{}/stat", pid))) {
  // To those who may not trace the process, this and the status read 0.
  may_read_status_ = StatFields(TextNow(stat_))[StatFields::kStackStart] != 0;
}

ExitWatch::Look ExitWatch::Read() const {
  const StatFields stat(TextNow(stat_));
  // These are of the main thread, which is a zombie before the others have gone.
  if (!stat.is_dead() || stat[StatFields::kThreads] > 1) {
    const bool doomed = (stat[StatFields::kFlags] & (kExiting | kSignalled)) != 0 ||
                        os::HasSignal(stat[StatFields::kPendingSignals], SIGKILL);
    if (!doomed) return {Stage::kAlive};
    const auto status = static_cast<int>(stat[StatFields::kExitStatus]);
    const bool has_status = (stat[StatFields::kFlags] & kExiting) != 0 && status != 0;
    return {Stage::kDying, has_status ? std::optional(Decode(status)) : std::nullopt};
  }
  // No thread is counted while it is being reaped, and then the status may be missing too.
  const bool is_zombie = stat[StatFields::kThreads] == 1 && stat.has(StatFields::kExitStatus);
  if (is_zombie && (may_read_status_ || stat[StatFields::kExitStatus] != 0)) {
    return {Stage::kEnded, Decode(static_cast<int>(stat[StatFields::kExitStatus]))};
  }
  return {Stage::kEnded, StatusOfReaped(pidfd_.get())};
}

}  // namespace hotwick::recorder
