#include "agent/core/cpu_timers.h"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <ctime>

#include "agent/core/shortfalls.h"
#include "agent/core/task_files.h"
#include "agent/signal/handler.h"
#include "base/clock.h"

namespace hotwick::agent {
namespace {

// Each timer uses up one of the user's queued signals, which the program needs too.
size_t TimerBudget() {
  rlimit queued{};
  getrlimit(RLIMIT_SIGPENDING, &queued);
  return std::min<rlim_t>(queued.rlim_cur / 4, 1 << 16);
}

}  // namespace

CpuTimers::CpuTimers(int signal) : signal_(signal), timers_(TimerBudget()) {}

CpuTimers::~CpuTimers() {
  timers_.ForEach([](uint64_t /*tid*/, int timer) { syscall(SYS_timer_delete, timer); });
}

void CpuTimers::Set(const wire::SetTimer& request) {
  if (const int* old = timers_.Find(request.tid)) syscall(SYS_timer_delete, *old);
  timers_.Erase(request.tid);
  if (request.period_ns == 0) return;
  if (timers_.full()) return ReportShortfall(Shortfall::kTimers);

  sigevent event{};
  event.sigev_value.sival_int = request.system_calls_only != 0 ? kSystemCallTimerMark : kTimerMark;
  event.sigev_signo = signal_;
  event.sigev_notify = SIGEV_THREAD_ID;
  event._sigev_un._tid = static_cast<pid_t>(request.tid);
  int timer = 0;
  if (syscall(SYS_timer_create, CpuClockOf(request.tid), &event, &timer) != 0) {
    // EINVAL means that the thread has ended.
    if (errno != EINVAL) ReportShortfall(Shortfall::kTimers);
    return;
  }
  const itimerspec schedule{base::ToTimespec(request.period_ns),
                            base::ToTimespec(request.first_ns)};
  if (timers_.Put(request.tid, timer) == nullptr ||
      syscall(SYS_timer_settime, timer, 0, &schedule, nullptr) != 0) {
    timers_.Erase(request.tid);
    syscall(SYS_timer_delete, timer);
  }
}

}  // namespace hotwick::agent
