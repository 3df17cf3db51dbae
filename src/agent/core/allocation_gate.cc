#include "agent/core/allocation_gate.h"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstring>

#include "agent/signal/handler.h"
#include "agent/signal/rates.h"
#include "base/clock.h"
#include "base/futex.h"
#include "base/hash.h"
#include "wire/messages.h"

namespace hotwick::agent {
namespace {

static_assert(sizeof(SampledObject) + wire::kMaxNameBytes <= kMaxEventBytes);

// A ticket counts itself and then looks at the interval, and closing does the reverse, so at least
// one of them sees the other.
constinit std::atomic<uint32_t> g_tickets = 0;
constinit std::atomic<uint64_t> g_interval_bytes = 0;
constinit std::atomic<bool> g_follows = false;
constinit std::atomic<uint64_t> g_dropped_weight = 0;
constinit std::atomic<uint64_t> g_draws = 0;

}  // namespace

AllocationTicket::AllocationTicket() {
  ++g_tickets;
  interval_bytes_ = g_interval_bytes.load();
  follows_ = g_follows.load();
}

AllocationTicket::~AllocationTicket() { --g_tickets; }

bool AllocationTicket::Record(SampledObject object, std::string_view type) const {
  if (!*this) return false;
  // Thinned by weight, so that sums stay unbiased and large objects are all kept.
  if (const uint32_t slowdown = SlowdownOf(Rate::kAllocations); slowdown > 1) {
    const uint64_t least_weight = slowdown * interval_bytes_;
    if (base::Hash(++g_draws) % least_weight >= object.weight) return false;
    object.weight = std::max(object.weight, least_weight);
  }
  type = {type.data(), std::min(type.size(), wire::kMaxNameBytes)};
  object.type_size = static_cast<uint32_t>(type.size());
  const int saved_errno = errno;
  const bool taken = TakeEventSample({SampleUse::kAllocation, {wire::BytesOf(object), type}});
  errno = saved_errno;
  if (!taken) g_dropped_weight += object.weight;
  return taken;
}

// 1 - exp(-x), without libm: a series for a small part of x, which is then doubled back.
double ChanceOfSampling(uint64_t size, uint64_t interval_bytes) {
  double x = static_cast<double>(size) / static_cast<double>(interval_bytes);
  int halvings = 0;
  for (; x > 1.0 / 64; ++halvings) x /= 2;
  double chance = x * (1 - x / 2 * (1 - x / 3 * (1 - x / 4)));
  for (; halvings > 0; --halvings) chance *= 2 - chance;
  return chance;
}

void OpenAllocationGate(const HeapSettings& settings) {
  g_dropped_weight.store(0);
  g_follows.store(settings.follow);
  g_interval_bytes.store(settings.interval_bytes);
}

void CloseAllocationGate() {
  if (g_interval_bytes.exchange(0) == 0) return;
  const uint64_t deadline = base::MonotonicNs() + base::kNsPerSecond;
  for (uint32_t tickets = 0; (tickets = g_tickets.load()) != 0 && base::MonotonicNs() < deadline;) {
    base::FutexWait(g_tickets, tickets, base::kNsPerMs);
  }
}

uint64_t DroppedAllocationWeight() { return g_dropped_weight.load(); }

SampledObject ObjectOf(const RawSample& sample) {
  SampledObject object;
  std::memcpy(static_cast<void*>(&object), sample.event(), sizeof(object));
  return object;
}

std::string_view TypeOf(const RawSample& sample) {
  return {reinterpret_cast<const char*>(sample.event()) + sizeof(SampledObject),
          ObjectOf(sample).type_size};
}

}  // namespace hotwick::agent
