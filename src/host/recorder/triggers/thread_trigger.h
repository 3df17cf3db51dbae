#pragma once

#include <sys/types.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "host/os/result.h"
#include "host/recorder/triggers/kernel_sampler.h"
#include "host/recorder/triggers/perf_event.h"
#include "host/recorder/triggers/switch_meter.h"

namespace hotwick::recorder {

// What the triggers of one process share.
struct TriggerSetup {
  int socket = -1;  // To the agent, which makes the timers.
  const os::ProcessPin* process = nullptr;
  int signal = 0;
  uint64_t interval_ns = 0;
  bool use_perf = false;
  bool may_leave_perf = false;  // For a CPU timer, in a thread where that is much cheaper.
  bool wanted = true;           // Otherwise threads are followed only for their names.
};

// Makes one thread take samples: by perf where it can, and else by a CPU timer.
class ThreadTrigger {
 public:
  // `own_tid` is `tid` as the target sees it.
  ThreadTrigger(const TriggerSetup& setup, pid_t tid, uint32_t own_tid);

  // Also samples where the thread enters the kernel, from now on. Even a thread with next to no
  // kernel time is watched, if not closely, so that a sudden burst has its stacks.
  void WatchKernelEntries(bool closely);
  // The kernel's stacks since the last call. They are sampled from the first call on, while entries
  // are watched closely and where this user may see them.
  std::vector<KernelSample> TakeKernelSamples();
  // Acknowledges a signal from `fd`, and tells which event that is.
  std::optional<PerfEvent::Kind> OnPerfSignal(int fd);
  // After samples were dropped: their signals arrived, and will never be acknowledged.
  void ForgiveLostSignals();
  // Takes the timer for good if the thread's runs are short. `cpu_ns` is a fresh ReadCpuNs, and
  // the last one if this returns true.
  bool LeavePerfIfDear(uint64_t cpu_ns);
  void Stop();
  // Tells the agent of a change to the timer. False while its socket is full.
  bool SyncTimer();

  // Perf was wanted, and could not be had for a thread that was not ending.
  bool was_denied_perf() const { return was_denied_perf_; }
  // None without perf, or after Stop.
  std::optional<uint64_t> ReadCpuNs() const;

  // What one sighting of a system call suggests, and one of a page fault can at most stand for.
  double system_call_ticks() const;
  double most_page_fault_ticks() const;

 private:
  uint64_t system_call_period_ns() const;
  uint64_t page_fault_period() const;

  const TriggerSetup& setup_;
  pid_t tid_;
  uint32_t own_tid_;
  std::optional<PerfEvent> clock_;
  std::optional<PerfEvent> page_faults_;
  std::unique_ptr<KernelSampler> kernel_;
  SwitchMeter switches_;
  uint64_t metered_ticks_ = 0;
  int clock_fd_ = -1;  // Kept after Stop, for the samples that are still on their way.
  bool was_denied_perf_ = false;
  bool closely_ = false;
  uint64_t timer_wanted_ns_ = 0;
  uint64_t timer_set_ns_ = 0;
};

}  // namespace hotwick::recorder
