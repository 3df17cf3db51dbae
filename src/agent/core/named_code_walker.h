#pragma once

#include <cstdint>

#include "agent/core/named_code.h"
#include "agent/core/names.h"
#include "agent/core/runtime.h"
#include "base/flat_map.h"

namespace hotwick::agent {

// Steps out of the code that the program has generated and named, by reading its prolog.
class NamedCodeWalker {
 public:
  NamedCodeWalker(Names& names, const unwind::Memory& memory)
      : names_(names), memory_(memory), code_(memory) {}

  void BeginBatch() {
    if (frames_.size() != 0) frames_.Clear();
  }
  // Learns the names, if one may have changed between the last time and a sample.
  void RefreshFor(uint64_t sample_time_ns);
  Step StepOut(Walk& walk);

 private:
  wire::FrameId FrameOf(const NamedCode::Range& range);

  Names& names_;
  const unwind::Memory& memory_;
  NamedCode code_;
  uint64_t refreshed_ns_ = 0;
  base::FlatMap<wire::FrameId> frames_{1 << 14};  // By serial, for one batch.
};

}  // namespace hotwick::agent
