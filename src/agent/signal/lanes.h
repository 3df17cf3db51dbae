#pragma once

// Where handlers leave raw samples for the walker's thread: a fixed pool of buffers in private
// memory. Whoever has claimed a lane owns it alone. A handler tries each lane once and never waits;
// when none has room, the sample is dropped and counted.

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

#include "unwind/memory.h"
#include "unwind/registers.h"
#include "wire/records.h"

namespace hotwick::agent {

enum class SampleUse : uint32_t {
  kCpu,
  kAllocation,
  kEventAlone,   // It has no stack, and nothing else that the runtime could free.
  kEventWithId,  // It has no stack, but a text that is still to be named.
  kEventInCallback,
  kEventAtInterrupt,
  kEventToHold,  // Its stack is kept for a later kEventWithHeld of its thread, which has none.
  kEventWithHeld,
  kLook,  // Its event is a wire::LookRecord.
  kHit,   // Its event is a wire::HitRecord, and then the values.
  kWithdrawn,
};

// Followed in its lane by the captured words, the stack's bytes, and the event's.
struct RawSample {
  wire::SampleRecord record;
  unwind::Registers registers;
  uintptr_t stack_start;
  uint32_t stack_bytes;  // A multiple of the word size.
  uint32_t captured_words;
  uint32_t event_bytes = 0;  // A multiple of the word size.
  SampleUse use = SampleUse::kCpu;

  uintptr_t* words() { return reinterpret_cast<uintptr_t*>(this + 1); }
  std::span<const uintptr_t> captured() const {
    return {reinterpret_cast<const uintptr_t*>(this + 1), captured_words};
  }
  unwind::MemoryCopy stack() const {
    return {stack_start,
            {reinterpret_cast<const std::byte*>(captured().data() + captured_words), stack_bytes}};
  }
  size_t event_offset() const { return sizeof(*this) + captured().size_bytes() + stack_bytes; }
  const std::byte* event() const {
    return reinterpret_cast<const std::byte*>(this) + event_offset();
  }
  size_t size() const { return event_offset() + event_bytes; }
};

class Lanes {
 public:
  static constexpr size_t kCount = 16;
  static constexpr size_t kBytes = size_t{4} << 20;

  struct alignas(64) Lane {
    std::atomic<bool> claimed;
    std::atomic<uint32_t> used;    // Only the claimant writes it.
    std::atomic<bool> perishable;  // The same. It holds more than kEventAlone.
    std::atomic<uint32_t> drains;
  };

  // `memory` has kCount * kBytes, and is never freed: a late signal may still come.
  void SetMemory(std::byte* memory) { memory_ = memory; }
  bool has_memory() const { return memory_ != nullptr; }

  // Calls fill(RawSample&) with room for `max_bytes` behind it, or counts `ticks` as dropped
  // and returns false. Signal-safe.
  template <typename Fill>
  bool Add(size_t max_bytes, uint32_t ticks, Fill fill) {
    for (size_t index = 0; index < kCount; ++index) {
      if (!TryClaim(index)) continue;
      const uint32_t used = lanes_[index].used.load(std::memory_order_relaxed);
      if (max_bytes > kBytes - used) {
        Release(index, used);
        continue;
      }
      RawSample& sample = SampleAt(index, used);
      fill(sample);
      if (sample.use != SampleUse::kEventAlone) {
        lanes_[index].perishable.store(true, std::memory_order_relaxed);
      }
      const size_t size = sample.size();
      Release(index, used + size);
      if (used < kRingAtBytes && used + size >= kRingAtBytes) RingBell();
      return true;
    }
    dropped_.fetch_add(ticks, std::memory_order_relaxed);
    return false;
  }

  // Calls visit(const RawSample&) on each waiting sample, and empties its lane. False when a lane
  // had to be left for the next time, because a handler was in it.
  template <typename Visit>
  bool Drain(Visit visit) {
    bool complete = true;
    for (size_t index = 0; index < kCount; ++index) {
      if (lanes_[index].used.load(std::memory_order_relaxed) == 0) continue;
      if (!TryClaim(index)) {
        complete = false;
        continue;
      }
      const uint32_t used = lanes_[index].used.load(std::memory_order_relaxed);
      for (size_t offset = 0; offset < used; offset += SampleAt(index, offset).size()) {
        visit(SampleAt(index, offset));
      }
      if (index >= kResidentCount || used > 2 * kRingAtBytes) Discard(index);
      Release(index, 0);
      CountDrain(index);
    }
    return complete;
  }

  // Rings the bell and waits until the samples that are here now have been drained, but for
  // kEventAlone. False when `timeout_ns` passes first. Not for a handler.
  bool AwaitDrain(uint64_t timeout_ns);

  // Forgets all samples and counts, and gives the memory back.
  void Reset();

  // Ends the walker's wait. Signal-safe.
  void RingBell();
  void WaitForBell(uint64_t timeout_ns);

  uint64_t dropped() const { return dropped_.load(std::memory_order_relaxed); }

 private:
  // Draining early keeps the touched memory small, and in the processor's cache.
  static constexpr size_t kRingAtBytes = size_t{512} << 10;
  // The first lane takes nearly everything, and the second takes over while it is drained.
  static constexpr size_t kResidentCount = 2;

  // Acquire and release pair up: they hand the lane's bytes from one claimant to the next.
  bool TryClaim(size_t index) {
    return !lanes_[index].claimed.exchange(true, std::memory_order_acquire);
  }
  void Release(size_t index, size_t used) {
    // Release: pairs with the load in AwaitDrain, whose caller then frees what the walk has read.
    if (used == 0) lanes_[index].perishable.store(false, std::memory_order_release);
    lanes_[index].used.store(static_cast<uint32_t>(used), std::memory_order_relaxed);
    lanes_[index].claimed.store(false, std::memory_order_release);
  }
  RawSample& SampleAt(size_t index, size_t offset) {
    return *reinterpret_cast<RawSample*>(memory_ + index * kBytes + offset);
  }
  void Discard(size_t index);
  void CountDrain(size_t index);

  std::array<Lane, kCount> lanes_{};
  std::byte* memory_ = nullptr;
  std::atomic<uint64_t> dropped_ = 0;
  std::atomic<uint32_t> bell_ = 0;
};

}  // namespace hotwick::agent
