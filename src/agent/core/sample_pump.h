#pragma once

#include <atomic>
#include <cstdint>

#include "agent/core/channel.h"
#include "agent/core/heap_session.h"
#include "agent/core/probe_session.h"
#include "agent/core/ring_output.h"
#include "agent/core/runtime.h"

namespace hotwick::agent {

struct PumpSetup {
  Runtime& runtime;
  Channel channel;
  RingOutput& output;
  HeapSession& heap;
  ProbeSession& probe;
  uint32_t max_depth;
  int signal;
  const std::atomic<bool>& stopping;
};

// The body of the walker's thread: moves samples from the lanes to the ring, a batch at a time,
// until `stopping` is set and the bell rung. It then ends the heap's thread, and shuts down its
// half of the socket.
void PumpSamples(const PumpSetup& setup);

}  // namespace hotwick::agent
