#include "host/recorder/triggers/perf_event.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <sstream>

#include "base/clock.h"
#include "host/os/process.h"

namespace hotwick::recorder {
namespace {

constexpr int kFirstRealTimeSignal = 32;
constexpr uint64_t kQueueParts = 16;
constexpr uint64_t kLeastAllowance = 8;
constexpr uint64_t kSmallestQueue = kQueueParts * kLeastAllowance;

// Leaves descriptors for the files that we read, when a target has more threads than we may open.
constexpr int kSpareDescriptors = 100;

uint64_t QueueLimitOf(pid_t task) {
  rlimit queue{};
  if (prlimit(task, RLIMIT_SIGPENDING, nullptr, &queue) != 0) getrlimit(RLIMIT_SIGPENDING, &queue);
  return queue.rlim_cur;
}

// Enough for some seconds of samples, and a small part of what the target's user may queue.
uint32_t AllowanceFor(PerfEvent::Kind kind, uint64_t period, pid_t thread) {
  const uint64_t wanted =
      kind == PerfEvent::Kind::kCpuClock ? 4 * base::kNsPerSecond / period : 512;
  return static_cast<uint32_t>(
      std::max(std::min(wanted, QueueLimitOf(thread) / kQueueParts), kLeastAllowance));
}

// Signals stay queued for a thread that blocks them, from one recording to the next. So it gets the
// rest of its allowance only when one has arrived.
uint32_t FirstGrant(uint32_t allowance, const os::TaskStatus& thread, int signal) {
  constexpr uint32_t kOnTrust = 32;
  if (!os::HasSignal(thread.blocked_signals, signal)) return allowance;
  return std::min(allowance, os::HasSignal(thread.pending_signals, signal) ? 1 : kOnTrust);
}

// The kernel drops the signals without a word unless they come from the target's user, or from the
// machine's own root. No capability makes up for that.
bool MaySignal(pid_t pid) {
  const auto target = os::ReadTaskStatus(pid);
  if (!target || target->uid == geteuid() || target->uid == getuid()) return true;
  const auto map = os::ReadFile("/proc/self/uid_map");
  std::istringstream ranges(map ? *map : "0 0 1");
  for (uid_t inside = 0, outside = 0, count = 0; ranges >> inside >> outside >> count;) {
    if (inside == geteuid() && outside == 0) return true;
  }
  return false;
}

bool LeavesEnoughDescriptors(int fd) {
  rlimit limit{};
  return getrlimit(RLIMIT_NOFILE, &limit) != 0 ||
         static_cast<rlim_t>(fd) + kSpareDescriptors < limit.rlim_cur;
}

Result<os::Fd> OpenDisabled(PerfEvent::Kind kind, uint64_t period, pid_t thread, int signal) {
  perf_event_attr attributes = SoftwareEvent(
      kind == PerfEvent::Kind::kCpuClock ? PERF_COUNT_SW_CPU_CLOCK : PERF_COUNT_SW_PAGE_FAULTS,
      period);
  attributes.disabled = 1;
  // A signal raised in the kernel would make a system call that is about to block return EINTR.
  attributes.exclude_kernel = 1;
  // A new program has no handler, and most signals would kill it. This needs Linux 5.13.
  attributes.remove_on_exec = 1;
  os::Fd fd = OpenPerfEvent(attributes, thread);
  if (!fd && errno == EINVAL && signal == SIGURG) {
    attributes.remove_on_exec = 0;
    fd = OpenPerfEvent(attributes, thread);
  }
  if (!fd) return FailErrno("perf_event_open");

  const f_owner_ex owner{F_OWNER_TID, thread};
  if (fcntl(fd.get(), F_SETOWN_EX, &owner) != 0 || fcntl(fd.get(), F_SETSIG, signal) != 0 ||
      fcntl(fd.get(), F_SETFL, O_ASYNC) != 0) {
    return FailErrno("starting a perf event");
  }
  return fd;
}

}  // namespace

perf_event_attr SoftwareEvent(uint64_t counter, uint64_t period) {
  return {.type = PERF_TYPE_SOFTWARE,
          .size = sizeof(perf_event_attr),
          .config = counter,
          .sample_period = period,
          .exclude_hv = 1};
}

os::Fd OpenPerfEvent(const perf_event_attr& attributes, pid_t thread) {
  os::Fd fd(static_cast<int>(
      syscall(SYS_perf_event_open, &attributes, thread, -1, -1, PERF_FLAG_FD_CLOEXEC)));
  if (fd && !LeavesEnoughDescriptors(fd.get())) {
    fd = {};
    errno = EMFILE;
  }
  return fd;
}

Result<PerfEvent> PerfEvent::Open(Kind kind, uint64_t period, pid_t thread, int signal,
                                  const os::ProcessPin* process) {
  auto fd = OpenDisabled(kind, period, thread, signal);
  if (!fd) return fd.error();
  // The event and its signal are now tied to a thread, and no longer to an id that can be reused.
  if (process != nullptr && !process->HoldsThread(thread)) {
    return Error{"the thread has ended", ESRCH};
  }
  // An exec removes only the events that are open by then, so this is read after the opening.
  const auto status = signal == SIGURG ? os::TaskStatus{} : os::ReadTaskStatus(thread);
  if (!status || (signal != SIGURG && !os::HasSignal(status->caught_signals, signal))) {
    return Error{"the thread has ended, or has no handler for the signal", ESRCH};
  }
  const uint32_t allowance =
      signal >= kFirstRealTimeSignal ? AllowanceFor(kind, period, thread) : 0;
  PerfEvent event(std::move(*fd), period, allowance);
  event.granted_ = FirstGrant(allowance, *status, signal);
  if (ioctl(event.fd(), allowance == 0 ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_REFRESH,
            event.granted_) != 0) {
    return FailErrno("starting a perf event");
  }
  return event;
}

void PerfEvent::Acknowledge() {
  if (allowance_ == 0) return;
  const uint64_t due = ++acknowledged_ + allowance_;
  if (due >= granted_ + allowance_ / 4) Grant(due - granted_);
}

void PerfEvent::RenewAllowance() {
  if (allowance_ == 0) return;
  // No more signals than this can have been sent.
  const uint64_t sent = std::min(ReadCount().value_or(0) / period_, granted_);
  acknowledged_ = std::max(acknowledged_, sent);
  if (acknowledged_ + allowance_ > granted_) Grant(acknowledged_ + allowance_ - granted_);
}

void PerfEvent::Grant(uint64_t signals) {
  if (ioctl(fd_.get(), PERF_EVENT_IOC_REFRESH, static_cast<int>(signals)) == 0) granted_ += signals;
}

std::optional<uint64_t> PerfEvent::ReadCount() const {
  uint64_t count = 0;
  if (read(fd_.get(), &count, sizeof(count)) != sizeof(count)) return std::nullopt;
  return count;
}

Status CheckPerf(pid_t pid, int signal) {
  if (signal >= kFirstRealTimeSignal && QueueLimitOf(pid) < kSmallestQueue) {
    return Error{"the target may queue too few signals for perf; raise its `ulimit -i`", EAGAIN};
  }
  constexpr uint64_t kNever = uint64_t{1} << 60;
  const auto event = OpenDisabled(PerfEvent::Kind::kCpuClock, kNever, pid, signal);
  if (event && MaySignal(pid)) return {};
  if (event) {
    return Error{
        "perf may not signal another user's process from here; use --trigger timer, or run "
        "hotwick as that user",
        EPERM};
  }
  return Error{fmt::format("perf is not available ({}); use --trigger timer, or set "
                           "kernel.perf_event_paranoid to 2 or less",
                           event.error().message),
               event.error().error_number};
}

}  // namespace hotwick::recorder
