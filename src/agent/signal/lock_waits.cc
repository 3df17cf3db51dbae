#include "agent/signal/lock_waits.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include "agent/signal/rates.h"
#include "base/clock.h"

namespace hotwick::agent {

constinit LockState g_locks;

namespace {

// The step doubles when a window has kept its most, and halves for each that kept under a quarter.
constexpr uint64_t kWindowNs = 500 * base::kNsPerMs;
constexpr uint32_t kMostPerWindow = 256;
constexpr uint64_t kSmallestStepNs = uint64_t{1} << 16;

// By tid: the tid, and above it the microseconds of CPU that the thread had at its last sample.
constexpr int kTidBits = 22;
constinit std::array<std::atomic<uint64_t>, 1024> g_last_samples{};

uint32_t MostPerWindow() { return std::max(kMostPerWindow / SlowdownOf(Rate::kLocks), 8U); }

// Page faults raise samples too, and a handler cannot tell those from ticks. So no sample stands
// for more than its thread has run since the one before.
uint64_t TimeOfSample(uint32_t tid, uint32_t ticks) {
  const uint64_t most_ns = std::max(ticks, 1U) * g_locks.interval_ns.load();
  const uint64_t now_us = base::ClockNs(CLOCK_THREAD_CPUTIME_ID) / 1000;
  const uint64_t last =
      g_last_samples[tid % g_last_samples.size()].exchange(now_us << kTidBits | tid);
  const uint64_t last_us = last >> kTidBits;
  if (last != (last_us << kTidBits | tid) || last_us > now_us) return most_ns;
  return std::min(most_ns, (now_us - last_us) * 1000);
}

}  // namespace

uint64_t WaitSampler::WeightOf(uint64_t lock, uint64_t duration_ns, uint64_t now_ns) {
  Relax(now_ns);
  const uint64_t step = step_ns_.load();
  std::atomic<uint64_t>& sum_ns = short_sums_ns_[base::Hash(lock) % short_sums_ns_.size()];
  if (duration_ns < step && (sum_ns.fetch_add(duration_ns) & (step - 1)) + duration_ns < step) {
    return 0;
  }
  CountKept(now_ns);
  return std::max(duration_ns, step);
}

void WaitSampler::CountKept(uint64_t now_ns) {
  const uint32_t most = MostPerWindow();
  if (++kept_in_window_ < most || kept_in_window_.exchange(0) < most) return;
  window_began_ns_.store(now_ns);
  step_ns_.store(std::clamp(2 * step_ns_.load(), kSmallestStepNs, kLargestStepNs));
}

void WaitSampler::Relax(uint64_t now_ns) {
  uint64_t began = window_began_ns_.load();
  if (now_ns < began + kWindowNs || !window_began_ns_.compare_exchange_strong(began, now_ns)) {
    return;
  }
  const uint64_t windows = std::min<uint64_t>((now_ns - began) / kWindowNs, 32);
  const bool few = kept_in_window_.exchange(0) < MostPerWindow() / 4;
  const uint64_t step = step_ns_.load() >> (few ? windows : windows - 1);
  step_ns_.store(step < kSmallestStepNs ? 0 : step);
}

void WaitSampler::Reset() {
  // Sums that all began at 0 would each fall short by half a step.
  uint64_t seed = base::MonotonicNs();
  for (std::atomic<uint64_t>& sum_ns : short_sums_ns_) sum_ns.store(base::Hash(++seed));
  step_ns_.store(0);
  window_began_ns_.store(0);
  kept_in_window_.store(0);
}

bool BeginWait(const LockWait& wait) {
  if (!g_locks.accepting.load() || IsAgentThread(wait.tid)) return false;
  LockWait begun = wait;
  if (begun.began_ns == 0) begun.began_ns = base::MonotonicNs();
  if (!g_locks.waits.Add(begun)) {
    ++g_locks.overflows;
    return false;
  }
  // The end of the session may have passed this slot already.
  return g_locks.accepting.load() || !DropWait(wait.waiter);
}

std::optional<LockWords> EndWait(uint64_t waiter) {
  const auto slot = g_locks.waits.Take(waiter);
  if (!slot) return std::nullopt;
  const LockWait& wait = g_locks.waits.At(*slot);
  const uint64_t now_ns = base::MonotonicNs();
  const uint64_t duration_ns = now_ns - wait.began_ns;
  if (const uint64_t weight = g_locks.sampler.WeightOf(wait.lock, duration_ns, now_ns);
      weight != 0) {
    PostWithStack(WaitEvent(wait, duration_ns, weight));
  }
  return g_locks.waits.Unpin(*slot);
}

std::optional<LockWords> DropWait(uint64_t waiter) {
  const auto slot = g_locks.waits.Take(waiter);
  return slot ? g_locks.waits.Unpin(*slot) : std::nullopt;
}

TimedEvent WaitEvent(const LockWait& wait, uint64_t duration_ns, uint64_t weight) {
  return {
      .kind = wire::EventKind::kLock,
      .time_ns = base::UnixNs() - duration_ns,
      .duration_ns = duration_ns,
      .weight = weight,
      .tid = wait.tid,
      .texts = {wait.type},
      .numbers = {wait.lock, wait.holder != 0 ? wait.holder : wire::kNotKnown, wire::kNotKnown}};
}

TimedEvent HolderEvent(const LockWait& wait, uint64_t waiters, uint64_t duration_ns) {
  return {.kind = wire::EventKind::kLockHolder,
          .time_ns = base::UnixNs() - duration_ns,
          .duration_ns = duration_ns,
          .weight = waiters * duration_ns,
          .texts = {wait.type},
          .numbers = {wait.lock, waiters, wire::kNotKnown}};
}

void SampleRunningHolder(uint32_t ticks, ucontext_t& context) {
  const OwnsLockHook owns = g_locks.owns.load();
  if (owns == nullptr) return;
  const auto tid = static_cast<uint32_t>(syscall(SYS_gettid));
  const uint32_t slowdown = SlowdownOf(Rate::kLocks);
  const uint64_t duration_ns = slowdown * TimeOfSample(tid, ticks);
  if (slowdown > 1 && base::Hash(base::MonotonicNs()) % slowdown != 0) return;
  const KernelRoute memory = g_locks.memory.load();
  g_locks.waits.ForEachLock(base::MonotonicNs(), [&](LockWaits::Slot slot, uint32_t waiters) {
    const LockWait& wait = g_locks.waits.At(slot);
    // A waiter owns the lock a moment before its wait ends.
    if (wait.tid != tid && owns(wait, tid, context, memory)) {
      PostInterrupted(HolderEvent(wait, waiters, duration_ns), context);
    }
    g_locks.waits.UnpinAndLeave(slot);
  });
}

}  // namespace hotwick::agent
