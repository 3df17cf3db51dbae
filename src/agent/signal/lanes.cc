#include "agent/signal/lanes.h"

#include "base/futex.h"
#include "base/pages.h"

namespace hotwick::agent {

void Lanes::Reset() {
  for (size_t index = 0; index < kCount; ++index) {
    if (!TryClaim(index)) continue;
    Discard(index);
    Release(index, 0);
  }
  dropped_.store(0, std::memory_order_relaxed);
}

void Lanes::RingBell() {
  if (bell_.exchange(1) == 0) base::FutexWakeAll(bell_);
}

void Lanes::WaitForBell(uint64_t timeout_ns) {
  base::FutexWait(bell_, 0, timeout_ns);
  // A plain store could be passed by the drain's first look at a lane.
  bell_.exchange(0);
}

bool Lanes::AwaitDrain(uint64_t timeout_ns) {
  constexpr uint64_t kRingAgainNs = base::kNsPerMs;
  const uint64_t deadline = base::MonotonicNs() + timeout_ns;
  for (Lane& lane : lanes_) {
    // A drain that has only to be counted may have missed later samples, so two are awaited.
    const uint32_t first = lane.drains.load();
    for (uint32_t drains = first; lane.perishable.load() && drains - first < 2;
         drains = lane.drains.load()) {
      if (base::MonotonicNs() >= deadline) return false;
      RingBell();
      base::FutexWait(lane.drains, drains, kRingAgainNs);
    }
  }
  return true;
}

void Lanes::CountDrain(size_t index) {
  ++lanes_[index].drains;
  base::FutexWakeAll(lanes_[index].drains);
}

void Lanes::Discard(size_t index) { base::DiscardPages(memory_ + index * kBytes, kBytes); }

}  // namespace hotwick::agent
