#pragma once

// The names of things that cannot be asked about by the time they end.

#include <cstdint>
#include <optional>
#include <string_view>

#include "agent/core/shortfalls.h"
#include "base/array.h"
#include "base/flat_map.h"
#include "base/mutex.h"
#include "wire/messages.h"

namespace hotwick::agent::coreclr {

// Any thread may call it.
class KeptNames {
 public:
  struct Entry {
    uint64_t owner = 0;
    wire::FixedText<240> name;
  };

  void Keep(uint64_t id, uint64_t owner, std::string_view name) {
    Entry entry{owner};
    entry.name.Set(name);
    const base::Mutex::Lock lock(mutex_);
    // Much that might end never does, and must not keep out what comes later.
    if (entries_.Put(id, entry) != nullptr) return;
    ReportShortfall(Shortfall::kKeptNames);
    entries_.Clear();
    entries_.Put(id, entry);
  }

  std::optional<Entry> Take(uint64_t id) {
    const base::Mutex::Lock lock(mutex_);
    const Entry* found = entries_.Find(id);
    const auto entry = found != nullptr ? std::optional(*found) : std::nullopt;
    entries_.Erase(id);
    return entry;
  }

  // Calls visit(name) for all of that owner's.
  template <typename Visit>
  void TakeAllOf(uint64_t owner, Visit visit) {
    const base::Mutex::Lock lock(mutex_);
    base::Array<uint64_t> ids(kMaxEntries);
    entries_.ForEach([&](uint64_t id, const Entry& entry) {
      if (entry.owner == owner && ids.Push(id)) visit(entry.name.view());
    });
    for (const uint64_t id : ids) entries_.Erase(id);
  }

 private:
  static constexpr size_t kMaxEntries = 24 << 10;

  base::Mutex mutex_;
  base::FlatMap<Entry> entries_{kMaxEntries};
};

}  // namespace hotwick::agent::coreclr
