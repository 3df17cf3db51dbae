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
    : max_ns_(WholeNs(static_cast<double>(record.max_ticks) * record.ns_per_tick)) {
  wire::BucketCount entry{};
  for (uint64_t next = 0; buckets.size() >= sizeof(entry); buckets.remove_prefix(sizeof(entry))) {
    std::memcpy(&entry, buckets.data(), sizeof(entry));
    if (entry.bucket < next || entry.bucket >= wire::kBuckets || entry.count > kMostCalls) return;
    next = entry.bucket + 1;
    const auto ticks =
        static_cast<double>(wire::FirstTickOf(entry.bucket) + wire::FirstTickOf(next) - 1);
    bins_.push_back({std::min(WholeNs(ticks / 2 * record.ns_per_tick), max_ns_), entry.count});
    count_ += entry.count;
  }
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
