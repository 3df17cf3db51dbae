#pragma once

// What the probes' calls share with the agent's threads. All of it is constant-initialised and is
// never freed, since woven code may run long after its session.

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "agent/probe/probes.h"
#include "agent/signal/known_stacks.h"
#include "wire/probe_records.h"

namespace hotwick::agent::probes {

// Threads mostly count in different shards, so that they do not fight over a cache line.
inline constexpr size_t kShards = 8;

// `address` is on the calling thread's stack.
inline size_t ShardAt(const void* address) {
  constexpr unsigned kStackBits = 18;
  constexpr uint64_t kGolden = 0x9e3779b97f4a7c15;
  return (reinterpret_cast<uintptr_t>(address) >> kStackBits) * kGolden >> 61;
}

using Counter = std::atomic<uint64_t>;

// The counters are those of wire::TallyRecord.
struct alignas(64) Shard {
  enum class Use : uint8_t { kNever, kTallied, kChanged };

  // The mark follows the count, and a tally clears it before it reads, so none is missed.
  void Add(Counter& counter, uint64_t amount = 1) {
    counter.fetch_add(amount);
    if (use.load() != Use::kChanged) use.store(Use::kChanged);
  }

  std::atomic<Use> use;
  std::atomic<bool> thinned;  // Only some calls are timed.
  Counter dice;               // Chooses those.
  Counter max_ticks;
  Counter untimed;
  Counter errors;
  Counter taken;
  Counter limited;
  Counter dropped;
  Counter undecided;
  Counter spent_ticks;  // On conditions and hits.
  std::array<Counter, wire::kBuckets> buckets;
};

using SiteShards = std::array<Shard, kShards>;

// It starts as zeroes, which take no room in the file. A session fills it in.
struct State {
  static constexpr unsigned kIndexBits = 16;

  bool IsLive(SiteId site) const {
    // Acquire: pairs with the store that starts a session, after the plan is in place.
    const uint32_t live = generation.load(std::memory_order_acquire);
    return live != 0 && static_cast<uint32_t>(site) >> kIndexBits == live &&
           IndexOf(site) < site_count.load(std::memory_order_acquire);
  }
  Shard& ShardOf(SiteId site) {
    return (*shards[IndexOf(site)])[ShardAt(__builtin_frame_address(0))];
  }

  std::atomic<uint32_t> generation = 0;  // 0 while no probe is live.
  std::atomic<uint32_t> session = 0;     // The same, but it stays when the probe turns itself off.
  uint32_t last_generation = 0;
  std::atomic<uint32_t> site_count = 0;
  double ns_per_tick = 0;
  uint64_t slower_than_ticks = 0;
  bool has_condition = false;

  alignas(64) std::atomic<int64_t> tokens = 0;  // Each is for one hit that is shown.
  Counter hits = 0;                             // Those that count towards the limit.
  Counter delayed = 0;                          // Calls that are being delayed now.
  Counter offers = 0;                           // Calls that could have had a fault.

  // The first reason for which a condition was neither true nor false.
  enum class Doubt : uint8_t { kNone, kWriting, kWritten, kTold };
  std::atomic<Doubt> doubt = Doubt::kNone;
  wire::FixedText<200> doubt_reason;

  struct alignas(64) Users {
    std::atomic<uint32_t> count = 0;
  };
  std::array<Users, kShards> users{};

  // Made for the first site that has each index.
  std::array<SiteShards*, wire::kMaxSites> shards{};
  KnownStacks* stacks = nullptr;  // Made for the first session.
  wire::ProbePlan plan{.type = {}, .fault = {.share = 0}};
};

extern constinit State g_state;

}  // namespace hotwick::agent::probes
