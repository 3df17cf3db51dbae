#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include <cstdint>
#include <optional>

#include "host/os/file.h"
#include "host/os/process_pin.h"
#include "host/os/result.h"

namespace hotwick::recorder {

perf_event_attr SoftwareEvent(uint64_t counter, uint64_t period);
// Sets errno when it fails.
os::Fd OpenPerfEvent(const perf_event_attr& attributes, pid_t thread);

// A free-running perf event that signals one thread of a target. We hold the descriptor, so the
// target's own limit is untouched, and the signals stop the moment that we die.
class PerfEvent {
 public:
  enum class Kind : uint8_t {
    kCpuClock,    // The period is in nanoseconds.
    kPageFaults,  // The period is in faults.
  };

  // With `process`, it fails with ESRCH unless the thread is one of that.
  static Result<PerfEvent> Open(Kind kind, uint64_t period, pid_t thread, int signal,
                                const os::ProcessPin* process = nullptr);

  // Call it for each signal that has arrived. Real-time signals queue, and a full queue kills the
  // target, so the kernel may send only so many more than have been acknowledged.
  void Acknowledge();
  // Starts again, for when no signal is pending but some will never be acknowledged.
  void RenewAllowance();

  // Includes what fell in the kernel and raised no signal. It is final once the thread has ended.
  std::optional<uint64_t> ReadCount() const;

  int fd() const { return fd_.get(); }

 private:
  PerfEvent(os::Fd fd, uint64_t period, uint32_t allowance)
      : fd_(std::move(fd)), period_(period), allowance_(allowance), granted_(allowance) {}

  void Grant(uint64_t signals);

  os::Fd fd_;
  uint64_t period_;
  uint32_t allowance_;  // 0 for no limit.
  uint64_t granted_;
  uint64_t acknowledged_ = 0;
};

// Whether we may use perf on `pid`; the error says what to do when not. It sends no signal.
Status CheckPerf(pid_t pid, int signal);

}  // namespace hotwick::recorder
