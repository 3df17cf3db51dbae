#include "host/recorder/profiles/cpu_profile.h"

#include <algorithm>

#include "base/clock.h"
#include "host/os/process.h"
#include "host/recorder/profiles/frame_catalog.h"
#include "host/recorder/profiles/labels.h"

namespace hotwick::recorder {
namespace {

uint32_t AsWeight(uint64_t ticks) {
  return static_cast<uint32_t>(std::min<uint64_t>(ticks, UINT32_MAX));
}

bool IsHoldingBack(pid_t tid, int signal) {
  const auto status = os::ReadTaskStatus(tid);
  return status && os::HasSignal(status->blocked_signals & status->pending_signals, signal);
}

}  // namespace

CpuProfile::CpuProfile(recording::Writer& writer, symbols::Symbolizer& symbolizer, uint32_t process,
                       pid_t pid, bool shares_pids, const TriggerSetup& setup)
    : writer_(writer),
      symbolizer_(symbolizer),
      setup_(setup),
      threads_(pid, shares_pids, setup),
      catalog_(writer, process, threads_) {
  threads_.Scan(base::UnixNs());
  if (clockid_t clock{}; clock_getcpuclockid(pid, &clock) == 0) {
    clock_ = clock;
    start_cpu_ns_ = base::ClockNs(clock);
  }
}

void CpuProfile::AddSample(const wire::SampleRecord& sample, Stack stack, bool reaches_root,
                           std::string_view labels) {
  TargetThread* thread = threads_.Get(sample.tid, sample.time_ns);
  if (thread == nullptr) return;
  thread->sampled_since_settled = true;
  if (sample.source == wire::SampleSource::kTimer) {
    if (sample.leaving_system_call != 0) {
      stack.push_back(MarkerFrame(writer_, recording::kKernelFrame));
    }
    WriteWalked(*thread, sample.time_ns, std::move(stack), std::max<uint32_t>(sample.detail, 1),
                labels);
    return;
  }
  if (!thread->trigger) return;
  ThreadTrigger& trigger = *thread->trigger;
  if (reaches_root) thread->outer_frames.Add(stack, writer_);
  if (sample.source == wire::SampleSource::kSystemCallTimer) {
    thread->ledger.AddSystemCall(
        {sample.time_ns, std::move(stack), sample.place, std::string(labels)},
        std::max<uint32_t>(sample.detail, 1) * trigger.system_call_ticks());
    return;
  }
  const auto event = trigger.OnPerfSignal(static_cast<int>(sample.detail));
  if (event == PerfEvent::Kind::kCpuClock) {
    thread->ledger.CountUserTicks(1, sample.time_ns);
    WriteWalked(*thread, sample.time_ns, std::move(stack), 1, labels);
  } else if (event == PerfEvent::Kind::kPageFaults) {
    thread->ledger.AddPageFault(
        {sample.time_ns, std::move(stack), sample.place, std::string(labels)},
        trigger.most_page_fault_ticks());
  }
}

void CpuProfile::AddUnwalked(const wire::SampleRecord& sample) {
  TargetThread* thread = threads_.Get(sample.tid, sample.time_ns);
  if (thread == nullptr) return;
  thread->sampled_since_settled = true;
  if (sample.source == wire::SampleSource::kPerf) {
    const auto fd = static_cast<int>(sample.detail);
    if (!thread->trigger || thread->trigger->OnPerfSignal(fd) != PerfEvent::Kind::kCpuClock) return;
    thread->ledger.CountUserTicks(1, sample.time_ns);
  }
  thread->unwalked.ticks += sample.ticks();
  thread->unwalked.time_ns = sample.time_ns;
}

void CpuProfile::OnBatchEnd(const wire::BatchEndRecord& batch) { last_batch_ = batch; }

void CpuProfile::Account(uint64_t now_ns) {
  // The second test keeps a clock that was set back from stalling the accounts.
  if (last_batch_.time_ns < reading_ns_ && reading_ns_ <= now_ns) return;
  SettleThreads();
  // Each thread may be part of the way to its next tick, or have just ended with ticks to settle.
  uint64_t unfinished_ticks = 0;
  threads_.ForEach([&](const TargetThread& thread) {
    unfinished_ticks +=
        1 + thread.ledger.Missing(thread.unsettled_cpu_ns.value_or(0) / setup_.interval_ns);
  });
  SettleProcess(unfinished_ticks);
  threads_.Sweep(last_batch_.time_ns);

  ReadProcessClock(now_ns);
  threads_.ForEach([&](TargetThread& thread) {
    if (!thread.trigger || thread.ended_ns != 0) return;
    thread.unsettled_cpu_ns = thread.trigger->ReadCpuNs();
    if (!thread.unsettled_cpu_ns) return;
    thread.ledger.OnReading(base::UnixNs());
    if (thread.trigger->LeavePerfIfDear(*thread.unsettled_cpu_ns)) {
      some_left_perf_ |= !threads_.KernelName(thread).starts_with("hotwick-");
    }
  });
}

void CpuProfile::Stop(uint64_t now_ns) {
  ReadProcessClock(now_ns);
  threads_.StopTriggers();
  catalog_.RefreshKernelNames();
}

bool CpuProfile::Finish() {
  const bool whole = last_batch_.time_ns >= reading_ns_;
  if (whole) SettleThreads();
  SettleProcess(0);
  return whole;
}

void CpuProfile::ReadProcessClock(uint64_t now_ns) {
  reading_ns_ = now_ns;
  const uint64_t total = clock_ ? base::ClockNs(*clock_) : 0;
  if (total > start_cpu_ns_) cpu_ns_ = total - start_cpu_ns_;
}

void CpuProfile::SettleThreads() {
  const uint64_t dropped = last_batch_.dropped_in_handler + last_batch_.dropped_in_ring;
  const uint64_t newly_dropped = dropped - std::min(dropped, dropped_seen_);
  dropped_seen_ += newly_dropped;
  dropped_unwritten_ += newly_dropped;
  threads_.ForEach([&](TargetThread& thread) {
    if (newly_dropped != 0 && thread.trigger) thread.trigger->ForgiveLostSignals();
    WriteUnwalked(thread);
    SettleThread(thread);
  });
}

void CpuProfile::SettleThread(TargetThread& thread) {
  const auto cpu_ns = thread.unsettled_cpu_ns;
  // A thread that ended after the reading has a later count, whose samples may not be in yet.
  if (!cpu_ns || !thread.trigger || thread.ended_ns > last_batch_.time_ns) return;
  thread.unsettled_cpu_ns.reset();
  const uint64_t ticks = *cpu_ns / setup_.interval_ns;

  // Nothing says whose a dropped sample was, so it goes to the first thread that misses one.
  if (const uint64_t dropped = TakeDropped(thread.ledger.Missing(ticks)); dropped != 0) {
    thread.ledger.CountUserTicks(dropped);
    Write(thread, reading_ns_, {MarkerFrame(writer_, recording::kDroppedFrame)}, dropped);
  }
  const bool sampled = std::exchange(thread.sampled_since_settled, false);
  const auto charges = thread.ledger.Settle(reading_ns_, ticks);
  const bool deaf = !charges.empty() && !sampled && IsHoldingBack(thread.tid, setup_.signal);
  if (deaf) {
    const Stack unsampled{MarkerFrame(writer_, recording::kUnsampledFrame)};
    for (const auto& charge : charges) Write(thread, charge.time_ns, unsampled, charge.ticks);
  } else if (!charges.empty()) {
    thread.kernel_stacks.Refresh(thread.trigger->TakeKernelSamples(), charges);
    for (const auto& charge : charges) WriteKernelTime(thread, charge);
  }
  thread.outer_frames.Turn();
  // The kernel's names are costly to read, and wall time leaves the agent's threads out.
  const bool left_out =
      !writes_ && wall_ != nullptr && thread.index && wall_->IsOurs(*thread.index);
  if (ticks != 0)
    thread.trigger->WatchKernelEntries(thread.ledger.wants_entries() && !deaf && !left_out);
}

void CpuProfile::WriteKernelTime(TargetThread& thread, const KernelLedger::Charge& charge) {
  Stack stack = charge.stack.empty() ? thread.outer_frames.Get(writer_) : charge.stack;
  if (charge.stack.empty() && !stack.empty()) {
    stack.push_back(MarkerFrame(writer_, recording::kUnknownCallerFrame));
  }
  stack.push_back(MarkerFrame(writer_, recording::kKernelFrame));
  const size_t user_depth = stack.size();
  for (const KernelStacks::Part& part : thread.kernel_stacks.Split(charge)) {
    stack.resize(user_depth);
    // Kernel addresses are a secret, so a frame without a name is left out.
    for (const uint64_t address : part.addresses) {
      if (const auto name = symbolizer_.KernelNameAt(address)) {
        stack.push_back(writer_.AddFrame({std::string(*name), recording::FrameKind::kKernel}));
      }
    }
    Write(thread, charge.time_ns, stack, part.ticks, charge.labels);
  }
}

void CpuProfile::SettleProcess(uint64_t unfinished_ticks) {
  const uint64_t ticks = cpu_ns_ / setup_.interval_ns;
  const uint64_t missing = ticks - std::min(ticks, written_ticks_ + unfinished_ticks);
  const uint64_t dropped = TakeDropped(missing);
  WriteUnowned(recording::kDroppedFrame, dropped);
  WriteUnowned(recording::kUnsampledFrame, missing - dropped);
}

uint64_t CpuProfile::TakeDropped(uint64_t at_most) {
  const uint64_t taken = std::min(dropped_unwritten_, at_most);
  dropped_unwritten_ -= taken;
  return taken;
}

void CpuProfile::Write(TargetThread& thread, uint64_t time_ns, const Stack& stack, uint64_t weight,
                       std::string_view labels) {
  if (writes_) {
    writer_.AddCpuSample(time_ns, catalog_.IndexOf(thread), stack, AsWeight(weight),
                         LabelsIndex(writer_, labels));
  }
  if (wall_ != nullptr) wall_->AddRunning(catalog_.IndexOf(thread), time_ns, stack, weight, labels);
  written_ticks_ += weight;
}

void CpuProfile::WriteWalked(TargetThread& thread, uint64_t time_ns, Stack stack, uint64_t weight,
                             std::string_view labels) {
  Write(thread, time_ns, stack, weight + std::exchange(thread.unwalked.ticks, 0), labels);
  thread.unwalked.last_stack = std::move(stack);
  thread.unwalked.last_labels = labels;
}

void CpuProfile::WriteUnwalked(TargetThread& thread) {
  UnwalkedTicks& unwalked = thread.unwalked;
  if (unwalked.ticks == 0) return;
  if (unwalked.last_stack.empty()) {
    unwalked.last_stack = {MarkerFrame(writer_, recording::kUnsampledFrame)};
  }
  Write(thread, unwalked.time_ns, unwalked.last_stack, std::exchange(unwalked.ticks, 0),
        unwalked.last_labels);
}

void CpuProfile::WriteUnowned(std::string_view marker, uint64_t weight) {
  if (weight == 0 || !setup_.wanted) return;
  if (writes_) {
    writer_.AddCpuSample(reading_ns_, catalog_.IndexOfNoThread(),
                         Stack{MarkerFrame(writer_, marker)}, AsWeight(weight));
  }
  if (wall_ != nullptr) wall_->AddUnowned(weight);
  written_ticks_ += weight;
}

}  // namespace hotwick::recorder
