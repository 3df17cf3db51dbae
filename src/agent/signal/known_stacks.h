#pragma once

// Spares a thread the copy of a stack that has been walked before. The walker lists the words that
// decided a walk; a thread that finds them all unchanged only names that walk's result.

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

#include "base/clock.h"
#include "base/hash.h"

namespace hotwick::agent {

// Zeroed memory is an empty table. Only the walker writes entries, and readers never wait.
class KnownStacks {
 public:
  static constexpr size_t kWays = 4;
  static constexpr size_t kMaxWords = 640;
  // Code may be freed and its addresses reused, so a stack is walked again this often.
  static constexpr uint64_t kLifeNs = base::kNsPerSecond;

  // Where a thread is, and what its runtime's hook captured there.
  struct Place {
    uint32_t tid;
    uintptr_t sp;
    std::span<const uintptr_t> captured;
  };
  struct Word {
    size_t index;  // From `sp` upwards.
    uintptr_t value;
  };

  class Entry {
   public:
    // Gives the stack's number, or 0. `stack` begins at the key's sp.
    uint32_t Match(uint64_t key, std::span<const uintptr_t> stack) const {
      const uint32_t version = version_.load(std::memory_order_acquire);
      if (version % 2 != 0 || key_.load(kRelaxed) != key) return 0;
      const size_t count = count_.load(kRelaxed);
      for (size_t at = 0; at < count; ++at) {
        const Word wanted = word(at);
        if (wanted.index >= stack.size() || stack[wanted.index] != wanted.value) return 0;
      }
      const uint32_t found = number();
      std::atomic_thread_fence(std::memory_order_acquire);
      return version_.load(kRelaxed) == version ? found : 0;
    }

    // True once in each kLifeNs.
    bool TakeRenewal(uint64_t now_ns) {
      if (now_ns - renewed_ns() < kLifeNs) return false;
      renewed_ns_.store(now_ns, kRelaxed);
      return true;
    }

    // At most kMaxWords.
    void Set(uint64_t key, uint32_t number, std::span<const Word> words, uint64_t now_ns) {
      version_.fetch_add(1);
      std::atomic_thread_fence(std::memory_order_release);
      key_.store(key, kRelaxed);
      number_.store(number, kRelaxed);
      count_.store(static_cast<uint32_t>(words.size()), kRelaxed);
      renewed_ns_.store(now_ns, kRelaxed);
      for (size_t at = 0; at < words.size(); ++at) {
        indexes_[at].store(static_cast<uint32_t>(words[at].index), kRelaxed);
        values_[at].store(words[at].value, kRelaxed);
      }
      version_.fetch_add(1);
    }

    uint64_t key() const { return key_.load(kRelaxed); }
    uint32_t number() const { return number_.load(kRelaxed); }
    uint64_t renewed_ns() const { return renewed_ns_.load(kRelaxed); }
    size_t count() const { return count_.load(kRelaxed); }
    Word word(size_t at) const { return {indexes_[at].load(kRelaxed), values_[at].load(kRelaxed)}; }

   private:
    static constexpr auto kRelaxed = std::memory_order_relaxed;

    std::atomic<uint32_t> version_;  // Odd while it is written.
    std::atomic<uint32_t> count_;
    std::atomic<uint32_t> number_;
    std::atomic<uint64_t> key_;
    std::atomic<uint64_t> renewed_ns_;
    std::array<std::atomic<uint32_t>, kMaxWords> indexes_;
    std::array<std::atomic<uintptr_t>, kMaxWords> values_;
  };

  static uint64_t KeyOf(const Place& place) {
    uint64_t key = base::Hash(place.sp, place.tid);
    // As a sum, so that the words' hashes need not wait for each other.
    for (size_t at = 0; at < place.captured.size(); ++at) key += base::Hash(place.captured[at], at);
    return key | 1;
  }

  std::span<Entry, kWays> EntriesFor(uint64_t key) { return sets_[key / 2 % sets_.size()]; }

  // The number of the calling thread's stack, or 0 if it is to be copied. `end` is the stack's.
  uint32_t Find(const Place& place, uintptr_t end, uint64_t now_ns) {
    const uint64_t key = KeyOf(place);
    const std::span stack(reinterpret_cast<const uintptr_t*>(place.sp),
                          (end - place.sp) / sizeof(uintptr_t));
    for (Entry& entry : EntriesFor(key)) {
      if (const uint32_t number = entry.Match(key, stack))
        return entry.TakeRenewal(now_ns) ? 0 : number;
    }
    return 0;
  }

 private:
  std::array<std::array<Entry, kWays>, 128> sets_;
};

}  // namespace hotwick::agent
