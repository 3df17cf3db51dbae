#include "agent/core/named_code.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <utility>

#include "agent/core/shortfalls.h"
#include "agent/signal/labels.h"
#include "base/sort.h"

namespace hotwick::agent {

using wire::Hub;

bool NamedCode::Refresh() {
  const auto read_hub = [&](uint32_t index) {
    return memory_.Load<Hub>(g_labels.hubs[index].address).value_or(Hub{});
  };
  const uint32_t count = g_labels.hub_count.load();
  uint64_t changes = 0;
  for (uint32_t index = 0; index < count; ++index) changes += read_hub(index).code_changes;
  if (std::exchange(changes_, changes) == changes) return false;
  // Pairs with the release of code_changes. A copy has no order, so the rest of it can be older.
  std::atomic_thread_fence(std::memory_order_acquire);
  ranges_.Clear();
  for (uint32_t index = 0; index < count; ++index) AddRangesOf(read_hub(index), index);
  base::HeapSort(ranges_, {}, &Range::start);
  uintptr_t reach = 0;
  for (Range& range : ranges_) range.reach = reach = std::max(reach, range.end);
  return true;
}

void NamedCode::AddRangesOf(const Hub& hub, uint64_t index) {
  constexpr int kHubShift = 56;
  const size_t used = std::min(hub.ranges_used, Hub::kMaxRanges);
  const uintptr_t names = hub.code + Hub::kMaxRanges * sizeof(Hub::Range);
  std::array<Hub::Range, 128> part;
  for (size_t at = 0; at < used; ++at) {
    const uintptr_t entry = hub.code + at * sizeof(Hub::Range);
    if (at % part.size() == 0 && !memory_.Read(entry, part.data(), sizeof(part))) return;
    const Hub::Range& range = part[at % part.size()];
    if (range.serial == 0 || range.end <= range.start) continue;
    if (!ranges_.Push({range.start, range.end, range.added_ns, range.withdrawn_ns,
                       index << kHubShift | range.serial, entry, names + at * Hub::kNameBytes})) {
      return ReportShortfall(Shortfall::kNamedCode);
    }
  }
}

const NamedCode::Range* NamedCode::Find(uintptr_t address, uint64_t time_ns) const {
  const Range* latest = nullptr;
  const Range* range = std::ranges::upper_bound(ranges_, address, {}, &Range::start);
  while (range != ranges_.begin() && (--range)->reach > address) {
    const bool stood =
        range->added_ns <= time_ns && (range->withdrawn_ns == 0 || time_ns < range->withdrawn_ns);
    if (stood && address < range->end && (latest == nullptr || range->serial > latest->serial)) {
      latest = range;
    }
  }
  return latest;
}

std::string_view NamedCode::NameOf(const Range& range) {
  if (!memory_.Read(range.name, name_.data(), name_.size())) return {};
  // Pairs with the fence between the clearing of a serial and the writing of a name.
  std::atomic_thread_fence(std::memory_order_acquire);
  const auto now = memory_.Load<Hub::Range>(range.entry);
  if (!now || now->serial == 0 || now->added_ns != range.added_ns) return {};
  return {name_.data(), strnlen(name_.data(), name_.size())};
}

}  // namespace hotwick::agent
