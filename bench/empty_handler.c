// The least that a sample by a signal can cost. Preloaded into a target, it counts each SIGPWR,
// which no runtime or profiler uses. The benchmark loads it too, to send those signals by the same
// perf event as hotwick's.
#define _GNU_SOURCE
#include <linux/perf_event.h>
#include <signal.h>
#include <sys/syscall.h>

#include "counter.h"

static void Count(int signal, siginfo_t* info, void* context) { ++*counter; }

__attribute__((constructor)) static void Install(void) {
  const struct sigaction action = {.sa_sigaction = Count, .sa_flags = SA_SIGINFO | SA_RESTART};
  if (getenv("BENCH_COUNTER")) sigaction(SIGPWR, &action, NULL);
}

// The signals end when the descriptor is closed. It is -1 on failure.
int OpenTrigger(int thread, int period_ns) {
  const struct perf_event_attr event = {.type = PERF_TYPE_SOFTWARE,
                                        .size = sizeof event,
                                        .config = PERF_COUNT_SW_CPU_CLOCK,
                                        .sample_period = period_ns,
                                        .exclude_kernel = 1,
                                        .exclude_hv = 1};
  const int fd = syscall(SYS_perf_event_open, &event, thread, -1, -1, PERF_FLAG_FD_CLOEXEC);
  const struct f_owner_ex owner = {F_OWNER_TID, thread};
  if (fcntl(fd, F_SETOWN_EX, &owner) == 0 && fcntl(fd, F_SETSIG, SIGPWR) == 0 &&
      fcntl(fd, F_SETFL, O_ASYNC) == 0) {
    return fd;
  }
  close(fd);
  return -1;
}
