#pragma once

// A probe's part of a session.

#include <memory>
#include <optional>
#include <string_view>

#include "agent/core/channel.h"
#include "agent/core/ring_output.h"
#include "agent/core/stack_memory.h"
#include "agent/core/stack_walker.h"
#include "agent/probe/reporter.h"
#include "wire/messages.h"

namespace hotwick::agent {

class ProbeSession final : private probes::Reporter::Output {
 public:
  ProbeSession(Channel channel, RingOutput& output) : channel_(channel), output_(output) {}
  ProbeSession(const ProbeSession&) = delete;
  ProbeSession& operator=(const ProbeSession&) = delete;
  ~ProbeSession();

  // Waits for the plan.
  std::optional<wire::Refusal> Begin();
  bool begun() const { return reporter_ != nullptr; }

  // These two are for the walker, with the ring's lock.
  void WriteHit(const RawSample& sample, StackWalker& walker);
  void EndBatch(bool last);

 private:
  bool Write(wire::RecordType type, std::string_view record, std::string_view tail) override;

  Channel channel_;
  RingOutput& output_;
  std::unique_ptr<probes::Reporter> reporter_;
  std::optional<StackMemory> stacks_;
};

}  // namespace hotwick::agent
