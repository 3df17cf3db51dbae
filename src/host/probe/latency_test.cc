#include "host/probe/latency.h"

#include <gtest/gtest.h>

namespace hotwick::probe {
namespace {

Latency Of(uint64_t max_ticks, const std::vector<wire::BucketCount>& buckets) {
  return {{.ns_per_tick = 1, .max_ticks = max_ticks},
          {reinterpret_cast<const char*>(buckets.data()), buckets.size() * sizeof(buckets[0])}};
}

TEST(LatencySince, LeavesOutTheEarlierCallsAndTheirLongest) {
  const uint64_t slow = wire::BucketOf(100'000);
  const Latency earlier = Of(100'000, {{5, 10}, {slow, 1}});
  const Latency quiet = Of(100'000, {{5, 13}, {20, 1}, {slow, 1}}).Since(earlier);
  EXPECT_EQ(quiet.count(), 4);
  EXPECT_EQ(quiet.Percentile(50), 5);
  EXPECT_EQ(quiet.Max(), 20);
  EXPECT_EQ(Of(100'001, {{5, 10}, {slow, 2}}).Since(earlier).Max(), 100'001);
  EXPECT_EQ(earlier.Since(earlier).Max(), std::nullopt);
}

}  // namespace
}  // namespace hotwick::probe
