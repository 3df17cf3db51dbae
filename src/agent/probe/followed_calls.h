#pragma once

// The calls whose lines `step` is keeping. Each has a slot from its start until its hit is written.

#include <cstddef>
#include <cstdint>
#include <span>

#include "wire/probe_records.h"

namespace hotwick::agent::probes {

struct FollowedCall {
  uint32_t site = 0;
  uint64_t start = 0;
  std::span<const wire::LineStep> lines;  // Their offsets are in ticks.
  uint64_t left_out = 0;
  uint64_t ticks = 0;  // Its duration, once its clock is stopped.
};

// Frees every slot. With `many`, several calls are followed at once. False without memory.
bool PrepareFollowing(bool many);
void EndFollowing();

// Returns a token, or 0 when no slot is free.
uint32_t Follow(uint32_t site);
// Whether Follow has found all of many slots taken since the last call.
bool TakeMissedCalls();
// For a token that is 0 or stale the site is 0, and Unfollow does nothing.
FollowedCall FindFollowed(uint32_t token);
void Unfollow(uint32_t token);

}  // namespace hotwick::agent::probes
