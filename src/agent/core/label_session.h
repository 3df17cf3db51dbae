#pragma once

#include "agent/core/process_memory.h"
#include "agent/core/ring_output.h"
#include "agent/signal/lanes.h"
#include "base/clock.h"
#include "wire/labels.h"

namespace hotwick::agent {

// Has samples take labels while it lives, and passes them on. Each goes out with its sample, so no
// table grows with their number. For the holder of the ring's lock.
class LabelSession {
 public:
  LabelSession(RingOutput& output, const ProcessMemory& memory);
  LabelSession(const LabelSession&) = delete;
  LabelSession& operator=(const LabelSession&) = delete;
  ~LabelSession();

  // Comes before the sample is written.
  void Announce(const RawSample& sample);
  void EndBatch();

 private:
  wire::LabelLosses LossesSoFar() const;

  RingOutput& output_;
  const ProcessMemory& memory_;
  wire::LabelLossesRecord told_{};
  uint64_t started_ns_ = base::MonotonicNs();
  uint64_t next_search_ns_ = 0;
};

}  // namespace hotwick::agent
