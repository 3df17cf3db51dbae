#include "agent/probe/followed_calls.h"

#include <algorithm>
#include <array>
#include <atomic>

#include "agent/probe/calls.h"
#include "agent/probe/ticks.h"
#include "base/pages.h"

namespace hotwick::agent::probes {
namespace {

constexpr uint32_t kSlots = 8;

using Lines = std::array<wire::LineStep, wire::kMaxLineSteps>;

// Its call may move between threads, but is on one at a time.
struct alignas(64) Slot {
  std::atomic<uint32_t> token = 0;
  uint32_t site = 0;
  uint64_t start = 0;
  uint64_t count = 0;
  uint64_t ticks = 0;
};

constinit std::array<Slot, kSlots> g_slots{};
constinit std::array<Lines, kSlots>* g_lines = nullptr;  // Never freed.
constinit std::atomic<uint32_t> g_usable_slots = 0;
constinit std::atomic<uint32_t> g_serial = 0;
constinit std::atomic<bool> g_missed = false;

Slot* SlotOf(uint32_t token) {
  Slot& slot = g_slots[token % kSlots];
  return token != 0 && slot.token.load(std::memory_order_acquire) == token ? &slot : nullptr;
}

}  // namespace

bool PrepareFollowing(bool many) {
  if (g_lines == nullptr) {
    g_lines = static_cast<std::array<Lines, kSlots>*>(base::AllocatePages(sizeof(*g_lines)));
  }
  if (g_lines == nullptr) return false;
  for (Slot& slot : g_slots) slot.token.store(0);
  g_missed.store(false);
  g_usable_slots.store(many ? kSlots : 1);
  return true;
}

void EndFollowing() {
  if (g_usable_slots.exchange(0) == 0) return;
  for (Slot& slot : g_slots) slot.token.store(0);
  base::DiscardPages(g_lines, sizeof(*g_lines));
}

uint32_t Follow(uint32_t site) {
  constexpr uint32_t kSerials = INT32_MAX / kSlots - 1;
  for (uint32_t index = 0; index < g_usable_slots.load(); ++index) {
    Slot& slot = g_slots[index];
    uint32_t free = 0;
    if (slot.token.load() != free) continue;
    const uint32_t token = (1 + g_serial.fetch_add(1) % kSerials) * kSlots + index;
    if (!slot.token.compare_exchange_strong(free, token)) continue;
    slot.site = site;
    slot.count = 0;
    slot.ticks = 0;
    // Its first page is touched before the time is taken, or the first line would pay for that.
    (*g_lines)[index][0] = {};
    slot.start = Ticks();
    return token;
  }
  if (g_usable_slots.load() == kSlots && !g_missed.load()) g_missed.store(true);
  return 0;
}

bool TakeMissedCalls() { return g_missed.exchange(false); }

void StepLine(uint32_t token, uint32_t line) {
  Slot* slot = SlotOf(token);
  if (slot == nullptr) return;
  if (line == kEndOfCall) {
    slot->ticks = std::max<int64_t>(static_cast<int64_t>(Ticks() - slot->start), 1);
    return;
  }
  const uint64_t index = slot->count++;
  if (index < wire::kMaxLineSteps)
    (*g_lines)[token % kSlots][index] = {Ticks() - slot->start, line};
}

FollowedCall FindFollowed(uint32_t token) {
  const Slot* slot = SlotOf(token);
  if (slot == nullptr) return {};
  const uint64_t count = slot->count;
  const size_t kept = std::min<uint64_t>(count, wire::kMaxLineSteps);
  return {slot->site,
          slot->start,
          {(*g_lines)[token % kSlots].data(), kept},
          count - kept,
          slot->ticks};
}

void Unfollow(uint32_t token) { g_slots[token % kSlots].token.compare_exchange_strong(token, 0); }

}  // namespace hotwick::agent::probes
