#include "agent/probe/ticks.h"

namespace hotwick::agent {

constinit std::atomic<bool> g_counter_is_steady = false;

namespace {

constinit double g_ns_per_tick = 0;

struct Reading {
  uint64_t ticks = 0;
  uint64_t ns = 0;
};

// The tightest of a few, since the thread may be preempted between two clocks.
Reading ReadBoth() {
  Reading best;
  uint64_t tightest = UINT64_MAX;
  for (int count = 0; count < 8; ++count) {
    const uint64_t before = Ticks();
    const uint64_t ns = base::MonotonicNs();
    const uint64_t gap = Ticks() - before;
    if (gap >= tightest) continue;
    tightest = gap;
    best = {before + gap / 2, ns};
  }
  return best;
}

}  // namespace

double NsPerTick() {
  if (g_ns_per_tick != 0) return g_ns_per_tick;
  if (!HasInvariantCounter()) return g_ns_per_tick = 1;
  g_counter_is_steady.store(true);
  const Reading first = ReadBoth();
  timespec pause = base::ToTimespec(2 * base::kNsPerMs);
  while (nanosleep(&pause, &pause) != 0) {
  }
  const Reading last = ReadBoth();
  return g_ns_per_tick = static_cast<double>(last.ns - first.ns) /
                         static_cast<double>(last.ticks - first.ticks);
}

}  // namespace hotwick::agent
