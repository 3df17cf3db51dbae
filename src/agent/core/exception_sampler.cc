#include "agent/core/exception_sampler.h"

#include <algorithm>

#include "agent/signal/events.h"
#include "agent/signal/rates.h"
#include "base/hash.h"
#include "base/text.h"
#include "wire/throw_parts.h"

namespace hotwick::agent {
namespace {

constexpr uint64_t kEventCostNs = base::kNsPerSecond / ExceptionSampler::kEventsPerSecond;
constexpr uint64_t kAllowanceNs = ExceptionSampler::kBurst * kEventCostNs;
// The chance of being chosen halves with each such debt, until events come at the allowed rate.
constexpr uint64_t kHalvingNs = 64 * kEventCostNs;
constexpr uint64_t kMostHalvings = 30;
// More storms than this at once share their rate.
constexpr uint64_t kStormsAtFullRate = 2;

TimedEvent Part(uint64_t key, uint64_t flags, uint64_t weight, uint32_t tid) {
  TimedEvent event{.kind = wire::EventKind::kException, .weight = weight, .tid = tid};
  event.numbers[wire::kThrowKeySlot] = key;
  event.numbers[wire::kThrowFlagsSlot] = flags;
  return event;
}

}  // namespace

ExceptionSampler::ExceptionSampler(uint64_t seed) : seed_(seed), event_cost_ns_(kEventCostNs) {
  other_.name_ = kOtherTypes;
}

ExceptionSampler::Type& ExceptionSampler::TypeNamed(std::string_view name) {
  name = base::Head(name, wire::kMaxEventTextBytes);
  Type* made = nullptr;
  for (size_t index = base::HashText(name);; ++index) {
    std::atomic<Type*>& slot = table_[index % table_.size()];
    Type* found = slot.load();
    if (found == nullptr) {
      if (made == nullptr) made = NewType(name);
      if (made == nullptr) return other_;
      if (slot.compare_exchange_strong(found, made)) return *made;
    }
    if (found->name_ == name) return *found;
  }
}

ExceptionSampler::Type* ExceptionSampler::NewType(std::string_view name) {
  const size_t index = types_used_.fetch_add(1);
  if (index >= types_.size()) return nullptr;
  const size_t start = letters_used_.fetch_add(name.size());
  if (start + name.size() > letters_.size()) return nullptr;
  std::copy(name.begin(), name.end(), letters_.data() + start);
  types_[index].name_ = {letters_.data() + start, name.size()};
  return &types_[index];
}

ExceptionSampler::Throw ExceptionSampler::Count(Type& type, uint64_t now_ns) {
  const auto debt_at = [&](uint64_t paid_at_ns) { return std::max(paid_at_ns, now_ns) - now_ns; };
  uint64_t paid_at_ns = type.paid_at_ns_.load(std::memory_order_relaxed);
  const uint64_t debt_ns = debt_at(paid_at_ns);
  // The chance depends only on earlier throws, so no pattern of sites or of times can lock on.
  if (debt_ns >= kAllowanceNs) {
    const uint64_t halvings = std::min((debt_ns - kAllowanceNs) / kHalvingNs + 1, kMostHalvings);
    const uint64_t draw = base::Hash(type.draws_.fetch_add(1, std::memory_order_relaxed), seed_);
    if (draw >> (64 - halvings) != 0) {
      ++type.skipped_;
      return {};
    }
  }
  const uint64_t cost_ns =
      SlowdownOf(Rate::kExceptions) *
      (debt_ns >= kAllowanceNs ? event_cost_ns_.load(std::memory_order_relaxed) : kEventCostNs);
  while (
      !type.paid_at_ns_.compare_exchange_weak(paid_at_ns, now_ns + debt_at(paid_at_ns) + cost_ns)) {
  }
  // A throw after a storm does not carry what is left of it: it may come from elsewhere.
  const bool in_storm = debt_at(paid_at_ns) + cost_ns >= kAllowanceNs;
  return {&type, 1 + (in_storm ? TakeSkipped(type) : 0), in_storm};
}

uint64_t ExceptionSampler::PostOpen(const Throw& thrown, std::string_view message) {
  const uint64_t key = ++keys_;
  const uint64_t flags = wire::kThrowAwaitsTexts | (thrown.in_storm ? wire::kThrowInStorm : 0);
  TimedEvent event = Part(key, flags, thrown.weight, 0);
  event.texts = {thrown.type->name_, message};
  if (!TryPostWithStack(event)) {
    thrown.type->skipped_ += thrown.weight;
    return 0;
  }
  if (thrown.in_storm) thrown.type->storm_key_ = key;
  return key;
}

void ExceptionSampler::Close(uint64_t key, std::string_view message, std::string_view caught_in) {
  if (key == 0) return;
  TimedEvent event = Part(key, wire::kThrowLateTexts, 0, wire::kNoThread);
  event.texts = {"", message, caught_in};
  agent::Post(event);
}

uint64_t ExceptionSampler::Flush() {
  uint64_t storms = 0;
  const auto flush = [&](Type& type) {
    const uint64_t skipped = TakeSkipped(type);
    if (skipped == 0) return;
    ++storms;
    TimedEvent event = Part(type.storm_key_, wire::kThrowRemainder, skipped, wire::kNoThread);
    event.texts = {type.name_};
    agent::Post(event);
  };
  flush(other_);
  const size_t used = std::min(types_used_.load(), types_.size());
  for (size_t index = 0; index < used; ++index) flush(types_[index]);
  event_cost_ns_ = kEventCostNs * std::max(storms, kStormsAtFullRate) / kStormsAtFullRate;
  return kFlushPeriodNs;
}

}  // namespace hotwick::agent
