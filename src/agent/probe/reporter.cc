#include "agent/probe/reporter.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "agent/probe/followed_calls.h"
#include "agent/probe/session.h"
#include "agent/probe/state.h"
#include "base/clock.h"

namespace hotwick::agent::probes {
namespace {

constexpr uint64_t kTallyPeriodNs = 200 * base::kNsPerMs;
// A site is very busy when its calls follow each other more closely.
constexpr uint64_t kBusyPeriodNs = 2000;
// What a pass is taken to cost before it looks at its frame; measuring that would double it.
constexpr double kPassNs = 40;
// A probe may spend this much beyond its share, so that a short burst is seen whole.
constexpr double kMostAllowanceNs = 2 * base::kNsPerSecond;

template <typename Item>
std::string_view BytesOfFirst(const Item* items, size_t count) {
  return {reinterpret_cast<const char*>(items), count * sizeof(Item)};
}

}  // namespace

Reporter::Reporter(Output& output)
    : output_(output),
      refilled_ns_(base::MonotonicNs()),
      tallied_ns_(refilled_ns_),
      allowance_(kMostAllowanceNs) {}

bool Reporter::Precede(const wire::HitRecord& hit) {
  if (hit.site >= sites_written_) WriteQueued();
  const bool ready = hit.site < sites_written_ && (hit.steps == 0 || WriteSteps(hit.steps));
  Unfollow(hit.steps);
  return ready;
}

void Reporter::CountDropped(const wire::HitRecord& hit) {
  if (hit.site >= g_state.site_count.load()) return;
  Shard& shard = g_state.shards[hit.site]->front();
  shard.Add(shard.dropped);
}

void Reporter::EndBatch(bool last) {
  const uint64_t now = base::MonotonicNs();
  Refill(now - std::exchange(refilled_ns_, now));
  if (auto written = State::Doubt::kWritten;
      g_state.doubt.compare_exchange_strong(written, State::Doubt::kTold)) {
    AddNotice(wire::NoticeKind::kDoubt, 0, {}, g_state.doubt_reason.view());
  }
  // The recorder ends the session when it hears this, which would cut the last delay short.
  if (Plan().limit != 0 && g_state.hits.load() >= Plan().limit && g_state.delayed.load() == 0 &&
      !std::exchange(told_of_limit_, true)) {
    AddNotice(wire::NoticeKind::kLimitReached);
  }
  if (TakeMissedCalls()) {
    Note("Only 8 calls are followed at once, so some that ran beside those were not looked at.");
  }
  if (last) AddNearNames();
  WriteQueued();
  if (!last && now < tallied_ns_ + kTallyPeriodNs) return;
  for (uint32_t site = 0; site < sites_written_; ++site) Tally(site, now - tallied_ns_);
  GuardCost(now - std::exchange(tallied_ns_, now));
  WriteQueued();
}

bool Reporter::WriteQueued() {
  for (;;) {
    if (queued_at_ == queued_.size()) {
      queued_.Clear();
      queued_at_ = 0;
      TakeQueued(queued_);
      if (queued_.empty()) return true;
    }
    wire::RecordHeader header{};
    std::memcpy(&header, &queued_[queued_at_], sizeof(header));
    if (!output_.Write(header.type, {&queued_[queued_at_ + sizeof(header)], header.size}, {})) {
      return false;
    }
    queued_at_ += sizeof(header) + header.size;
    if (header.type == wire::RecordType::kSite) ++sites_written_;
  }
}

bool Reporter::WriteSteps(uint32_t token) {
  const FollowedCall call = FindFollowed(token);
  const wire::StepsRecord record{token, 0, call.left_out};
  std::array<wire::LineStep, 1024> part;
  for (auto rest = call.lines; !rest.empty();) {
    const size_t count = std::min(rest.size(), part.size());
    std::ranges::transform(rest.first(count), part.begin(), [](wire::LineStep step) {
      step.offset_ns =
          static_cast<uint64_t>(static_cast<double>(step.offset_ns) * g_state.ns_per_tick);
      return step;
    });
    if (!output_.Write(wire::StepsRecord::kType, wire::BytesOf(record),
                       BytesOfFirst(part.data(), count))) {
      return false;
    }
    rest = rest.subspan(count);
  }
  return true;
}

void Reporter::Tally(uint32_t site, uint64_t elapsed_ns) {
  SiteShards& shards = *g_state.shards[site];
  const auto changed = [](const Shard& shard) { return shard.use.load() == Shard::Use::kChanged; };
  if (std::ranges::none_of(shards, changed)) return ChooseThinning(site, passes_[site], elapsed_ns);

  wire::TallyRecord record{
      .site = site, .thinned = thinned_[site] ? 1U : 0U, .ns_per_tick = g_state.ns_per_tick};
  uint64_t spent_ticks = 0;
  for (size_t bucket = 0; bucket < buckets_.size(); ++bucket) buckets_[bucket] = {bucket, 0};
  for (Shard& shard : shards) {
    if (shard.use.load() == Shard::Use::kNever) continue;
    shard.use.store(Shard::Use::kTallied);
    record.untimed += shard.untimed.load();
    record.errors += shard.errors.load();
    record.taken += shard.taken.load();
    record.limited += shard.limited.load();
    record.dropped += shard.dropped.load();
    record.undecided += shard.undecided.load();
    spent_ticks += shard.spent_ticks.load();
    for (wire::BucketCount& entry : buckets_) entry.count += shard.buckets[entry.bucket].load();
    record.max_ticks = std::max(record.max_ticks, shard.max_ticks.load());
  }
  uint64_t passes = record.untimed;
  size_t used = 0;
  for (const wire::BucketCount entry : buckets_) {
    passes += entry.count;
    if (entry.count != 0) buckets_[used++] = entry;
  }
  ChooseThinning(site, passes, elapsed_ns);
  const double cost = static_cast<double>(passes) * kPassNs +
                      static_cast<double>(spent_ticks) * g_state.ns_per_tick;
  unguarded_cost_ += cost - std::exchange(costs_[site], cost);
  if (!output_.Write(wire::TallyRecord::kType, wire::BytesOf(record),
                     BytesOfFirst(buckets_.data(), used))) {
    shards.front().use.store(Shard::Use::kChanged);
  }
}

void Reporter::ChooseThinning(uint32_t site, uint64_t passes, uint64_t elapsed_ns) {
  const auto fresh = static_cast<int64_t>(passes - std::exchange(passes_[site], passes));
  const bool thin = Plan().thins != 0 && fresh > static_cast<int64_t>(elapsed_ns / kBusyPeriodNs);
  thinned_[site] = thinned_[site] || thin;
  if (!thinned_[site]) return;
  for (Shard& shard : *g_state.shards[site]) {
    // The pages of a shard that was never used stay untouched.
    if (shard.use.load() != Shard::Use::kNever) shard.thinned.store(thin);
  }
}

void Reporter::Refill(uint64_t elapsed_ns) {
  token_fraction_ += static_cast<double>(elapsed_ns) * Plan().rate / base::kNsPerSecond;
  const auto earned = static_cast<int64_t>(token_fraction_);
  token_fraction_ -= static_cast<double>(earned);
  g_state.tokens.fetch_add(std::min(earned, Plan().burst - g_state.tokens.load()));
}

void Reporter::GuardCost(uint64_t elapsed_ns) {
  const double cost = std::exchange(unguarded_cost_, 0);
  const auto elapsed = static_cast<double>(elapsed_ns);
  allowance_ =
      std::min(allowance_ + elapsed * Plan().max_cost / wire::kWholeShare - cost, kMostAllowanceNs);
  if (Plan().max_cost == 0 || allowance_ >= 0 || !Live()) return;
  TurnOff();
  const auto costliest = static_cast<uint16_t>(std::ranges::max_element(costs_) - costs_.begin());
  const double share = std::min<double>(cost / elapsed * wire::kWholeShare, UINT32_MAX);
  AddNotice(wire::NoticeKind::kTooCostly, static_cast<uint32_t>(share), wire::BytesOf(costliest));
}

}  // namespace hotwick::agent::probes
