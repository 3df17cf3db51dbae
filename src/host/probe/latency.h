#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "wire/probe_records.h"

namespace hotwick::probe {

// How long a site's calls took. A bucket is at most 3.2% wide.
class Latency {
 public:
  struct Bin {
    uint64_t ns;  // The middle of a bucket.
    uint64_t count;
    uint64_t bucket;
  };

  Latency() = default;
  // `buckets` is the record's tail.
  Latency(const wire::TallyRecord& record, std::string_view buckets);

  // The calls that have been added since it was `earlier`. Unless the longest of all is among
  // them, theirs is known only by its bucket.
  Latency Since(const Latency& earlier) const;

  uint64_t count() const { return count_; }
  const std::vector<Bin>& bins() const { return bins_; }  // In rising order.

  // Each is none when no call was timed.
  std::optional<uint64_t> Percentile(unsigned percent) const;
  std::optional<uint64_t> Max() const { return Percentile(100); }
  std::optional<uint64_t> Total() const;

 private:
  std::vector<Bin> bins_;
  uint64_t count_ = 0;
  uint64_t max_ticks_ = 0;
  uint64_t max_ns_ = 0;
};

}  // namespace hotwick::probe
