#include "host/probe/latency.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace hotwick::probe {
namespace {

// What a broken agent says is kept to numbers that can be added up.
constexpr uint64_t kMostCalls = uint64_t{1} << 50;

uint64_t WholeNs(double ns) { return ns > 0 ? std::llround(std::min(ns, 0x1p62)) : 0; }

}  // namespace

Latency::Latency(const wire::TallyRecord& record, std::string_view buckets)
    : max_ticks_(record.max_ticks),
      max_ns_(WholeNs(static_cast<double>(record.max_ticks) * record.ns_per_tick)) {
  wire::BucketCount entry{};
  for (uint64_t next = 0; buckets.size() >= sizeof(entry); buckets.remove_prefix(sizeof(entry))) {
    std::memcpy(&entry, buckets.data(), sizeof(entry));
    if (entry.bucket < next || entry.bucket >= wire::kBuckets || entry.count > kMostCalls) return;
    next = entry.bucket + 1;
    const auto ticks =
        static_cast<double>(wire::FirstTickOf(entry.bucket) + wire::FirstTickOf(next) - 1);
    bins_.push_back(
        {std::min(WholeNs(ticks / 2 * record.ns_per_tick), max_ns_), entry.count, entry.bucket});
    count_ += entry.count;
  }
}

Latency Latency::Since(const Latency& earlier) const {
  Latency later;
  for (Bin bin : bins_) {
    const auto old = std::ranges::lower_bound(earlier.bins_, bin.bucket, {}, &Bin::bucket);
    if (old != earlier.bins_.end() && old->bucket == bin.bucket) {
      bin.count -= std::min(bin.count, old->count);
    }
    if (bin.count == 0) continue;
    later.bins_.push_back(bin);
    later.count_ += bin.count;
    later.max_ns_ = max_ticks_ > earlier.max_ticks_ ? max_ns_ : bin.ns;
  }
  return later;
}

std::optional<uint64_t> Latency::Percentile(unsigned percent) const {
  if (count_ == 0) return std::nullopt;
  // The nearest rank. Of all the calls, only the longest is known exactly.
  uint64_t rank = count_ / 100 * percent + (count_ % 100 * percent + 99) / 100;
  if (rank == count_) return max_ns_;
  for (const Bin& bin : bins_) {
    if (rank <= bin.count) return bin.ns;
    rank -= bin.count;
  }
  return max_ns_;
}

std::optional<uint64_t> Latency::Total() const {
  if (count_ == 0) return std::nullopt;
  double total = 0;
  for (const Bin& bin : bins_)
    total += static_cast<double>(bin.ns) * static_cast<double>(bin.count);
  return std::max(WholeNs(total), max_ns_);
}

}  // namespace hotwick::probe
