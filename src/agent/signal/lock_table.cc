// LockWaits. All atomics are sequentially consistent: a slot's state hands its entry over.

#include <algorithm>

#include "agent/signal/lock_waits.h"
#include "base/text.h"

namespace hotwick::agent {

bool LockWaits::Add(const LockWait& wait) {
  for (size_t probe = 0; probe < kProbes; ++probe) {
    const Slot slot = SlotFor(wait.waiter, probe);
    uint32_t state = states_[slot].load();
    if (state != 0 || !states_[slot].compare_exchange_strong(state, kTaken + kPin)) continue;
    Entry& entry = entries_[slot];
    const std::string_view type = base::Head(wait.type, kTypeBytes);
    std::copy(type.begin(), type.end(), entry.type.begin());
    entry.doubtful.store(false, std::memory_order_relaxed);
    entry.wait = wait;
    entry.wait.type = {entry.type.data(), type.size()};
    waiters_[slot].store(wait.waiter, std::memory_order_relaxed);
    used_[slot / 64].fetch_or(uint64_t{1} << slot % 64);
    states_[slot].store(kTaken + kOpen);
    return true;
  }
  return false;
}

bool LockWaits::Has(uint64_t waiter) const {
  for (size_t probe = 0; probe < kProbes; ++probe) {
    const Slot slot = SlotFor(waiter, probe);
    if (IsOpen(slot) && waiters_[slot].load() == waiter) return true;
  }
  return false;
}

std::optional<LockWaits::Slot> LockWaits::Take(uint64_t waiter) {
  for (size_t probe = 0; probe < kProbes; ++probe) {
    const Slot slot = SlotFor(waiter, probe);
    if (waiters_[slot].load() != waiter || !Pin(slot)) continue;
    // The slot may have changed hands before the pin.
    const bool taken = At(slot).waiter == waiter && TakeAt(slot);
    UnpinAndLeave(slot);
    if (taken) return slot;
  }
  return std::nullopt;
}

bool LockWaits::Change(Slot slot, uint32_t amount) {
  for (uint32_t state = states_[slot].load(); (state & kOpen) != 0;) {
    if (states_[slot].compare_exchange_weak(state, state + amount)) return true;
  }
  return false;
}

std::optional<LockWords> LockWaits::Unpin(Slot slot) {
  UnpinAndLeave(slot);
  return Sweep(slot);
}

std::optional<LockWords> LockWaits::Sweep(Slot slot) {
  uint32_t ended = kTaken;
  if (states_[slot].load() != ended ||
      !states_[slot].compare_exchange_strong(ended, kTaken + kPin)) {
    return std::nullopt;
  }
  const LockWords words = At(slot).words;
  used_[slot / 64].fetch_and(~(uint64_t{1} << slot % 64));
  states_[slot].store(0);
  return words;
}

void LockWaits::Trim() {
  static_assert(sizeof(entries_) % base::kPageSize == 0);
  size_t claimed = 0;
  for (uint32_t free = 0; claimed < kSlots; ++claimed) {
    if (!states_[claimed].compare_exchange_strong(free, kTaken + kPin)) break;
  }
  if (claimed == kSlots) base::DiscardBytes(entries_.data(), sizeof(entries_));
  for (size_t slot = 0; slot < claimed; ++slot) states_[slot].store(0);
}

size_t LockWaits::PinLocks(uint64_t seed, std::array<Lock, kWaitsPerLook>& locks) {
  size_t in_use = 0;
  ForEach([&](Slot /*slot*/) { ++in_use; });
  if (in_use == 0) return 0;
  const auto stride = static_cast<uint32_t>((in_use + kWaitsPerLook - 1) / kWaitsPerLook);
  uint64_t skips = base::Hash(seed) % stride;
  size_t count = 0;
  ForEach([&](Slot slot) {
    if (skips-- != 0) return;
    skips = stride - 1;
    if (count == locks.size() || entries_[slot].doubtful.load() || !Pin(slot)) return;
    for (size_t index = 0; index < count; ++index) {
      if (At(locks[index].slot).lock != At(slot).lock) continue;
      locks[index].waiters += stride;
      return UnpinAndLeave(slot);
    }
    locks[count++] = {slot, stride};
  });
  return count;
}

}  // namespace hotwick::agent
