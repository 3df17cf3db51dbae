#include "host/recorder/triggers/thread_trigger.h"

#include <sys/utsname.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "base/clock.h"
#include "base/hash.h"
#include "host/os/process.h"
#include "host/os/unix_socket.h"
#include "wire/messages.h"

namespace hotwick::recorder {
namespace {

// Since Linux 5.9 a CPU timer fires on the way back to user code. Before, it could interrupt a
// call.
bool TimersNeverInterrupt() {
  static const bool kNever = [] {
    utsname system{};
    return uname(&system) == 0 && strverscmp(system.release, "5.9") >= 0;
  }();
  return kNever;
}

// CPU timers fire on the kernel's tick, which is also the step of its coarse clock.
bool TimersKeepUpWith(uint64_t interval_ns) {
  timespec tick{};
  return clock_getres(CLOCK_MONOTONIC_COARSE, &tick) == 0 &&
         static_cast<uint64_t>(tick.tv_nsec) <= interval_ns;
}

}  // namespace

ThreadTrigger::ThreadTrigger(const TriggerSetup& setup, pid_t tid, uint32_t own_tid)
    : setup_(setup), tid_(tid), own_tid_(own_tid) {
  if (setup.use_perf) {
    auto clock = PerfEvent::Open(PerfEvent::Kind::kCpuClock, setup.interval_ns, tid, setup.signal,
                                 setup.process);
    if (clock) {
      clock_fd_ = clock->fd();
      clock_ = std::move(*clock);
      return;
    }
    was_denied_perf_ = clock.error().error_number != ESRCH;
  }
  timer_wanted_ns_ = setup.interval_ns;
}

void ThreadTrigger::WatchKernelEntries(bool closely) {
  if (!clock_ || !closely) kernel_.reset();
  if (!clock_) return;
  closely_ = closely;
  if (TimersNeverInterrupt()) timer_wanted_ns_ = system_call_period_ns();
  if (!page_faults_) {
    auto faults = PerfEvent::Open(PerfEvent::Kind::kPageFaults, page_fault_period(), tid_,
                                  setup_.signal, setup_.process);
    if (faults) page_faults_ = std::move(*faults);
  }
}

std::vector<KernelSample> ThreadTrigger::TakeKernelSamples() {
  if (kernel_) {
    std::vector<KernelSample> samples = kernel_->Take();
    if (!clock_) kernel_.reset();
    return samples;
  }
  if (clock_ && closely_) kernel_ = KernelSampler::Open(tid_, system_call_period_ns());
  return {};
}

std::optional<PerfEvent::Kind> ThreadTrigger::OnPerfSignal(int fd) {
  if (fd == clock_fd_) {
    if (clock_) clock_->Acknowledge();
    return PerfEvent::Kind::kCpuClock;
  }
  if (clock_fd_ < 0) return std::nullopt;
  if (page_faults_ && page_faults_->fd() == fd) page_faults_->Acknowledge();
  return PerfEvent::Kind::kPageFaults;
}

void ThreadTrigger::ForgiveLostSignals() {
  if (!clock_) return;
  const auto status = os::ReadTaskStatus(tid_);
  if (!status || os::HasSignal(status->pending_signals, setup_.signal)) return;
  clock_->RenewAllowance();
  page_faults_.reset();
}

bool ThreadTrigger::LeavePerfIfDear(uint64_t cpu_ns) {
  const uint64_t ticks = cpu_ns / setup_.interval_ns;
  if (!setup_.may_leave_perf || std::exchange(metered_ticks_, ticks) == ticks ||
      !TimersNeverInterrupt() || !TimersKeepUpWith(setup_.interval_ns)) {
    return false;
  }
  const auto status = os::ReadTaskStatus(tid_);
  if (!status || !switches_.Add(status->context_switches, cpu_ns)) return false;
  Stop();
  timer_wanted_ns_ = setup_.interval_ns;
  return true;
}

void ThreadTrigger::Stop() {
  clock_.reset();
  page_faults_.reset();
  timer_wanted_ns_ = 0;
}

bool ThreadTrigger::SyncTimer() {
  if (timer_set_ns_ == timer_wanted_ns_) return true;
  // A random first period gives a thread that runs for less than one its fair chance of a sample.
  const uint64_t random = base::Hash(base::MonotonicNs(), own_tid_);
  const wire::SetTimer request{.tid = own_tid_,
                               .period_ns = timer_wanted_ns_,
                               .first_ns = 1 + random % std::max<uint64_t>(timer_wanted_ns_, 1),
                               .system_calls_only = clock_ ? 1U : 0U};
  if (!os::Send(setup_.socket, wire::BytesOf(request))) return false;
  timer_set_ns_ = timer_wanted_ns_;
  return true;
}

std::optional<uint64_t> ThreadTrigger::ReadCpuNs() const {
  return clock_ ? clock_->ReadCount() : std::nullopt;
}

// The timer's signals that miss a system call are wasted, so it runs slower than the clock.
uint64_t ThreadTrigger::system_call_period_ns() const {
  return std::max((closely_ ? 2 : 8) * setup_.interval_ns, 8 * base::kNsPerMs);
}

double ThreadTrigger::system_call_ticks() const {
  return static_cast<double>(system_call_period_ns()) / static_cast<double>(setup_.interval_ns);
}

uint64_t ThreadTrigger::page_fault_period() const {
  return std::clamp<uint64_t>(setup_.interval_ns / 20'000, 128, 4096);
}

double ThreadTrigger::most_page_fault_ticks() const {
  constexpr uint64_t kSlowFaultNs = 100'000;
  return static_cast<double>(page_fault_period() * kSlowFaultNs) /
         static_cast<double>(setup_.interval_ns);
}

}  // namespace hotwick::recorder
