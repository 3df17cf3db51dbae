#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "host/recording/recording.h"

namespace hotwick::imports::jfr {

// What a file holds that the recording does not, and what its writer could not see.
struct Gaps {
  struct Unshown {
    uint64_t count = 0;
    bool has_stack = false;
  };

  std::map<std::string, Unshown> unshown;  // By the events' type.
  uint64_t lost_bytes = 0;
  uint64_t earlier_bytes = 0;  // Allocated before the recording, though its samples weigh them.
  bool jdk_samples = false;    // Whether the CPU's samples are the JDK's execution samples.
  bool jdk_wall = false;       // Whether wall time was put together from the JDK's events.
  bool errors = false;         // Whether exceptions were taken from the events for errors.
  bool exceptions = false;
  bool no_sizes = false;
  std::string counted;  // What the CPU's samples count, if that is no time.
  std::string lock_threshold;
  std::string exception_throttle;
};

// Sentences for the process's notes.
std::vector<std::string> DescribeGaps(const Gaps& gaps, const recording::Recording& recording);

}  // namespace hotwick::imports::jfr
