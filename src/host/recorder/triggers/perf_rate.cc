#include "host/recorder/triggers/perf_rate.h"

#include <charconv>

#include "base/clock.h"
#include "host/os/file.h"

namespace hotwick::recorder {

// The kernel lowers this limit by itself whenever some profiler's interrupts are slow.
Status CheckPerfRate(uint64_t period_ns) {
  const auto text = os::ReadFile("/proc/sys/kernel/perf_event_max_sample_rate");
  uint64_t limit = UINT64_MAX;
  if (text) std::from_chars(text->data(), text->data() + text->size(), limit);
  if (base::kNsPerSecond / period_ns < limit) return {};
  return Fail("kernel.perf_event_max_sample_rate is {}, which is too low for this -i", limit);
}

}  // namespace hotwick::recorder
