#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "host/recording/in_use.h"
#include "host/recording/writer.h"

namespace hotwick::recorder {

using Stack = std::vector<uint32_t>;  // A recording's frame indexes, root first.

// The frames at the root of all of a thread's recent samples. Whatever else the thread did in that
// time almost certainly ran below them too. A method that they share at different lines
// is kept, without a line.
class OuterFrames {
 public:
  // `stack` has reached its root.
  void Add(std::span<const uint32_t> stack, recording::Writer& frames);
  // Starts a new period, and forgets the one before the last, once this one has enough samples.
  void Turn();
  // Empty while there are too few samples to tell.
  Stack Get(recording::Writer& frames) const;
  void ListInUse(recording::InUse& in_use) const;

 private:
  struct Period {
    Stack shared;
    size_t samples = 0;

    void Merge(std::span<const uint32_t> stack, size_t count, recording::Writer& frames);
  };

  Period last_;
  Period current_;
};

}  // namespace hotwick::recorder
