#include "host/import/jfr_scale.h"

namespace hotwick::imports::jfr {
namespace {

// With these, no interval makes the weights add up to more than the builder allows.
constexpr uint64_t kShortestNs = 1000;
constexpr uint64_t kLongestNs = 60'000'000'000;
constexpr uint64_t kMaxTotalNs = uint64_t{1} << 62;

}  // namespace

void Scale::Offer(uint64_t period_ns) {
  const uint64_t old_ns = interval_ns();
  if (period_ns < kShortestNs || period_ns > kLongestNs) return;
  if (old_ns != 0 && period_ns > old_ns / 2) return;
  recording_.settings.interval_ns = period_ns;
  if (old_ns == 0) return;
  uint64_t rest_ns = 0;
  const auto weigh_again = [&](uint64_t& weight) {
    rest_ns += weight * old_ns;
    weight = rest_ns / period_ns;
    rest_ns %= period_ns;
  };
  for (recording::CpuSample& sample : recording_.samples) weigh_again(sample.weight);
  for (recording::TimedEvent& event : recording_.events) {
    if (event.kind == recording::EventKind::kWall) weigh_again(event.weight);
  }
  carried_ns_.clear();
}

uint64_t Scale::Weigh(Clock clock, uint32_t thread, uint64_t time_ns) {
  if (time_ns > kMaxTotalNs - total_ns_) return UINT64_MAX;  // Which the builder refuses.
  total_ns_ += time_ns;
  if (time_ns == 0 || interval_ns() == 0 || time_ns == interval_ns()) return 1;
  const size_t index = size_t{thread} * 2 + static_cast<size_t>(clock);
  if (index >= carried_ns_.size()) carried_ns_.resize(index + 1, interval_ns() / 2);
  const uint64_t sum_ns = carried_ns_[index] + time_ns;
  carried_ns_[index] = sum_ns % interval_ns();
  return sum_ns / interval_ns();
}

}  // namespace hotwick::imports::jfr
