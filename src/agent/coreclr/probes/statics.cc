#include "agent/coreclr/probes/statics.h"

#include <algorithm>

#include "agent/probe/probes.h"
#include "base/clock.h"

namespace hotwick::agent::coreclr {
namespace {

bool IsNamedByPlan(std::string_view field) {
  const auto is_another = [](void* context, std::string_view name) {
    return !probes::FieldIsCalled(*static_cast<std::string_view*>(context), name);
  };
  return !probes::FindUnknownVariable(0, is_another, &field).empty();
}

}  // namespace

const Statics::Set* Statics::Find(PointId point) const {
  if (sets_.empty()) return &none_;
  const Set* set = sets_[Points::IndexOf(point)].load(std::memory_order_acquire);
  const bool fresh =
      set != nullptr && (set->stale_at_ns == UINT64_MAX || base::MonotonicNs() < set->stale_at_ns);
  return fresh ? set : nullptr;
}

void Statics::Learn(PointId id, const Point& point) {
  constexpr size_t kMaxStatics = 32;
  constexpr uint64_t kPauseNs = 100 * base::kNsPerMs;
  if (Find(id) != nullptr) return;
  std::array<StaticSlot, kMaxStatics> found;
  const size_t count = shapes_.LearnStatics(point.type, point.owner, IsNamedByPlan, found);
  const auto slots = arena_.New<StaticSlot>(count);
  const auto set = arena_.New<Set>(1);
  if (arena_.ran_out() || count == kMaxStatics) {
    probes::Note("The probe has met too many static fields, so some cannot be read.");
  }
  if (arena_.ran_out()) return sets_[Points::IndexOf(id)].store(&none_);
  std::copy_n(found.begin(), count, slots.begin());
  const auto has_no_place = [](const StaticSlot& slot) {
    return slot.address == 0 && slot.why_unreadable.empty();
  };
  set[0].slots = slots;
  if (count == 0 || std::ranges::any_of(slots, has_no_place)) {
    set[0].stale_at_ns = base::MonotonicNs() + kPauseNs;
  }
  sets_[Points::IndexOf(id)].store(set.data());
}

}  // namespace hotwick::agent::coreclr
