#pragma once

#include <cstdint>

#include "host/recording/recent_blocks.h"

namespace hotwick::recorder {

// Follows a recording as it is written. None of its calls may wait.
class Follower {
 public:
  virtual recording::RecentBlocks& recent() = 0;
  // `recent` now reaches to this Unix time.
  virtual void OnFlush(uint64_t now_ns, bool last) = 0;
  // The recording ends once this is readable.
  virtual int end_fd() const = 0;

 protected:
  ~Follower() = default;
};

}  // namespace hotwick::recorder
