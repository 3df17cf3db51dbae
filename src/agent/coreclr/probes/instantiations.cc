#include "agent/coreclr/probes/instantiations.h"

#include <array>
#include <atomic>

#include "base/hash.h"
#include "base/pages.h"

namespace hotwick::agent::coreclr {
namespace {

constexpr size_t kTableSize = 1 << 16;
constexpr size_t kMaxEntries = kTableSize / 2;

// An entry is the top of a key, and below it the point's index plus one, or kUnwanted. As one word,
// it can be read while the table is cleared and filled again.
constexpr uint64_t kIndexMask = 0xffff;
constexpr uint64_t kUnwanted = kIndexMask;
static_assert(Points::kMaxPoints < kUnwanted);

alignas(base::kPageSize) constinit std::array<std::atomic<uint64_t>, kTableSize> g_table{};
constinit std::atomic<bool> g_full = false;

}  // namespace

Instantiations::~Instantiations() { Clear(); }

std::optional<PointId> Instantiations::Find(PointId open, uint64_t key) {
  for (size_t index = key;; ++index) {
    const uint64_t entry = g_table[index % kTableSize].load(std::memory_order_acquire);
    if (entry == 0) return g_full.load() ? std::optional<PointId>(0) : std::nullopt;
    if ((entry ^ key) > kIndexMask) continue;
    const auto number = static_cast<uint32_t>(entry & kIndexMask);
    return number == kUnwanted ? 0 : Points::WithIndex(open, number - 1);
  }
}

PointId Instantiations::Learn(PointId open, std::span<const ClassId> types) {
  uint64_t key = open;
  for (const ClassId type : types) key = Extend(key, type);
  if (const auto known = Find(open, key)) return *known;
  const PointId point = PointFor(open, types);
  Publish(key, point);
  return point;
}

PointId Instantiations::PointFor(PointId open, std::span<const ClassId> types) {
  Point point = points_[open];
  MethodName name;
  catalog_.namer().DescribeDefinition(catalog_.info(), point.type.module, point.method, types[0],
                                      types.subspan(1), name);
  has_collectible_ |= name.can_unload;
  if (!probes::MatchesInstantiation(name.text.view())) return 0;

  // An async call that is suspended must find the same point again, after an unload too.
  const uint64_t key = base::HashText(name.text.view(), open) | 1;
  if (const PointId* known = by_name_.Find(key)) return *known;
  point.site = probes::AddSite(name.text.view(), {}, point.site);
  point.owner = name.can_unload ? 0 : types[0];
  const PointId id = points_.Add(point);
  by_name_.Put(key, id);
  return id;
}

void Instantiations::Publish(uint64_t key, PointId point) {
  size_t index = key;
  while (g_table[index % kTableSize].load() != 0) ++index;
  g_table[index % kTableSize].store((key & ~kIndexMask) |
                                    (point == 0 ? kUnwanted : Points::IndexOf(point) + 1));
  if (++count_ < kMaxEntries) return;
  g_full.store(true);
  probes::Note("The probe has met too many instantiations; calls of further ones are not seen.");
}

void Instantiations::ForgetCollectible() {
  if (has_collectible_) Clear();
}

void Instantiations::Clear() {
  if (count_ != 0) base::DiscardBytes(g_table.data(), sizeof(g_table));
  g_full.store(false);
  count_ = 0;
  has_collectible_ = false;
}

}  // namespace hotwick::agent::coreclr
