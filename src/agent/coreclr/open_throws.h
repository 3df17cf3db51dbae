#pragma once

// For each thread, the keys of the events whose exceptions have not reached their `catch`. On the
// way there the runtime runs *handlers*, which are filters and `finally` blocks, and those may
// throw too. It announces neither the end of a handler that an exception leaves, nor a catch by its
// own code.

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <utility>

#include "agent/core/shortfalls.h"
#include "base/hash.h"

namespace hotwick::agent::coreclr {

// A thread is any number but 0, and only it passes that number.
class OpenThrows {
 public:
  // It is given each key whose catcher will never be known, and may be given 0.
  using GiveUp = void (*)(uint64_t key);

  enum class Handler : uint8_t { kFinally, kFilter };

  explicit OpenThrows(GiveUp give_up) : give_up_(give_up) {}

  // For every throw; `key` is 0 for one without an event.
  void Open(uint64_t thread, uint64_t key, bool nested) {
    Entry* entry = Find(thread);
    for (size_t probe = 0; entry == nullptr && probe < kProbes; ++probe) {
      uint64_t none = 0;
      if (At(thread, probe).thread.compare_exchange_strong(none, thread)) {
        entry = &At(thread, probe);
      }
    }
    if (entry == nullptr) {
      if (key != 0) ReportShortfall(Shortfall::kCatchers);
      return give_up_(key);
    }
    if (!nested) Unwind(*entry, 0);
    give_up_(std::exchange(entry->levels[entry->depth].key, key));
  }

  // The key of the exception that is under way, or 0. `stack` is an address near the top of the
  // thread's stack, here and below.
  uint64_t Take(uint64_t thread, uintptr_t stack) {
    Entry* entry = Find(thread);
    if (entry == nullptr) return 0;
    // An exception that leaves a filter is dropped, and the search for the earlier one goes on.
    for (size_t depth = entry->depth; depth > 0; --depth) {
      const Level& level = entry->levels[depth];
      if (level.handler == Handler::kFilter && level.stack <= stack) Unwind(*entry, depth - 1);
    }
    const uint64_t key = std::exchange(entry->levels[entry->depth].key, 0);
    if (entry->depth == 0) entry->thread = 0;
    return key;
  }

  void EnterHandler(uint64_t thread, Handler handler, uintptr_t stack) {
    Entry* entry = Find(thread);
    if (entry == nullptr) return;
    // Which end belongs to which beginning could no longer be told.
    if (entry->depth + 1 == entry->levels.size()) {
      ReportShortfall(Shortfall::kCatchers);
      return Forget(*entry);
    }
    entry->levels[++entry->depth] = {0, stack, handler};
  }

  // The one that ends is the one that began nearest on the stack.
  void LeaveHandler(uint64_t thread, uintptr_t stack) {
    Entry* entry = Find(thread);
    if (entry == nullptr) return;
    if (entry->depth == 0) return Forget(*entry);
    const auto distance = [&](size_t depth) {
      const uintptr_t began = entry->levels[depth].stack;
      return std::max(began, stack) - std::min(began, stack);
    };
    size_t ended = entry->depth;
    for (size_t depth = ended - 1; depth > 0; --depth) {
      if (distance(depth) < distance(ended)) ended = depth;
    }
    Unwind(*entry, ended - 1);
  }

 private:
  static constexpr size_t kProbes = 8;

  struct Level {
    uint64_t key = 0;
    uintptr_t stack = 0;  // Where its handler began.
    Handler handler = Handler::kFinally;
  };
  struct Entry {
    std::atomic<uint64_t> thread = 0;
    size_t depth = 0;  // Of handlers that have begun and not ended.
    std::array<Level, 8> levels{};
  };

  void Unwind(Entry& entry, size_t depth) {
    while (entry.depth > depth) give_up_(entry.levels[entry.depth--].key);
  }

  void Forget(Entry& entry) {
    Unwind(entry, 0);
    give_up_(std::exchange(entry.levels[0].key, 0));
    entry.thread = 0;
  }

  Entry& At(uint64_t thread, size_t probe) {
    return entries_[(base::Hash(thread) + probe) % entries_.size()];
  }

  Entry* Find(uint64_t thread) {
    for (size_t probe = 0; probe < kProbes; ++probe) {
      if (At(thread, probe).thread == thread) return &At(thread, probe);
    }
    return nullptr;
  }

  const GiveUp give_up_;
  std::array<Entry, 1024> entries_;
};

}  // namespace hotwick::agent::coreclr
