// Preloaded into a target, it adds up the CPU time in the handlers of the sampling signals. The
// counter holds the sum, in nanoseconds.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdint.h>
#include <time.h>

#include "counter.h"

typedef void (*Handler)(int, siginfo_t*, void*);
typedef int (*Sigaction)(int, const struct sigaction*, struct sigaction*);

static Handler handlers[NSIG];

// Unlike the time of day, it stands still while the thread is preempted.
static int64_t ThreadNanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void TimedHandler(int signal, siginfo_t* info, void* context) {
  ThreadNanoseconds();  // Warms the clock's own code and data.
  const int64_t first = ThreadNanoseconds();
  const int64_t began = ThreadNanoseconds();
  handlers[signal](signal, info, context);
  *counter += ThreadNanoseconds() - began - (began - first);
}

int sigaction(int signal, const struct sigaction* action, struct sigaction* previous) {
  const Sigaction real = (Sigaction)dlsym(RTLD_NEXT, "sigaction");
  if (signal != SIGURG && signal != SIGPROF) return real(signal, action, previous);
  const Handler former = handlers[signal];
  struct sigaction timed;
  if (action && (action->sa_flags & SA_SIGINFO)) {
    handlers[signal] = action->sa_sigaction;
    timed = *action;
    timed.sa_sigaction = TimedHandler;
    action = &timed;
  }
  const int result = real(signal, action, previous);
  if (result == 0 && previous && previous->sa_sigaction == TimedHandler) {
    previous->sa_sigaction = former;
  }
  return result;
}
