#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "host/analysis/filter.h"

namespace hotwick::analysis::findings {

// Equal steps over a range, of `least_ns` or as much longer as keeps them few.
class Slices {
 public:
  Slices(TimeRange range, uint64_t least_ns)
      : range_(range), step_ns_(std::max(least_ns, range.length_ns() / kMost)) {}

  size_t size() const { return range_.length_ns() / step_ns_ + 1; }
  uint64_t step_ns() const { return step_ns_; }
  // A time outside the range is in the nearest slice.
  size_t At(uint64_t time_ns) const {
    return (std::clamp(time_ns, range_.from_ns, range_.to_ns) - range_.from_ns) / step_ns_;
  }
  TimeRange Span(size_t first, size_t last) const {
    return {range_.from_ns + first * step_ns_,
            range_.from_ns + std::min((last + 1) * step_ns_, range_.length_ns())};
  }

 private:
  static constexpr uint64_t kMost = 2000;

  TimeRange range_;
  uint64_t step_ns_;
};

}  // namespace hotwick::analysis::findings
