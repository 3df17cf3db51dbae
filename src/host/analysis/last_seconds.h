#pragma once

// What a process did just before a moment. Results refer to the recording.

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "host/analysis/filter.h"
#include "host/recording/recording.h"

namespace hotwick::analysis {

struct LastSeconds {
  struct Running {
    std::string_view method;  // The leaf.
    std::string_view caller;  // The program's own nearest method, if that is another.
    uint64_t samples = 0;
  };
  struct Thrown {
    std::string_view type;
    uint64_t count = 0;
    uint64_t last_ns = 0;
    std::string_view last_message;
  };
  struct Collected {
    uint64_t time_ns = 0;
    std::string_view what;  // As "young".
    std::string_view cause;
    uint64_t pause_ns = wire::kNotKnown;
    uint64_t heap_before = wire::kNotKnown;
    uint64_t heap_after = wire::kNotKnown;
  };

  TimeRange range;
  uint64_t samples = 0;
  // Each is absent if its event was not recorded.
  std::optional<std::vector<Running>> running;        // The hottest first.
  std::optional<std::vector<Thrown>> thrown;          // The latest first.
  std::optional<std::vector<Collected>> collections;  // Likewise.
};

// The five seconds before `end_ns`, as far as they are in `shown`. `process` is an index.
LastSeconds SurveyLastSeconds(const recording::Recording& recording, uint32_t process,
                              TimeRange shown, uint64_t end_ns);

}  // namespace hotwick::analysis
