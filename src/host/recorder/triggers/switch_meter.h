#pragma once

#include <cstdint>
#include <optional>

namespace hotwick::recorder {

// Tells whether a thread leaves its core so often that perf is dear for it. The kernel stops and
// starts a thread's perf clocks at each context switch, which takes microseconds in a virtual
// machine. A CPU timer adds nothing there.
class SwitchMeter {
 public:
  // Fewer than this may be a passing burst.
  static constexpr uint64_t kLeastSwitches = 200;
  static constexpr uint64_t kShortRunNs = 500'000;

  // Both are the thread's totals. True when its runs have been short on average.
  bool Add(uint64_t switches, uint64_t cpu_ns) {
    if (!since_) since_ = {switches, cpu_ns};
    const uint64_t runs = switches - since_->switches;
    const uint64_t spent_ns = cpu_ns - since_->cpu_ns;
    const bool were_short = spent_ns / kShortRunNs < runs;
    if (!were_short) since_ = {switches, cpu_ns};
    return were_short && runs >= kLeastSwitches;
  }

 private:
  struct Reading {
    uint64_t switches;
    uint64_t cpu_ns;
  };

  std::optional<Reading> since_;
};

}  // namespace hotwick::recorder
