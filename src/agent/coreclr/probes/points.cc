#include "agent/coreclr/probes/points.h"

namespace hotwick::agent::coreclr {
namespace {

constexpr uint32_t kSessions = (1 << 15) - 1;
constinit std::atomic<uint32_t> g_sessions = 0;

}  // namespace

Points::Points() : first_((g_sessions++ % kSessions + 1) << 16) {}

PointId Points::Add(const Point& point) {
  const PointId id = point.site == probes::SiteId::kNone ? 0 : Reserve(point);
  if (id != 0) Bind(id, point.site);
  return id;
}

PointId Points::Reserve(const Point& point) {
  // All the room is taken at once, so that no point ever moves.
  if (count_ == kMaxPoints || (count_ == 0 && !points_.Resize(kMaxPoints))) {
    probes::Note("Too many methods and instantiations match; the rest are not probed.");
    return 0;
  }
  if (arena_.ran_out()) {
    probes::Note("Too many methods match for the arguments and locals of all to be read.");
  }
  points_[count_] = point;
  return first_ + count_++;
}

void Points::Bind(PointId id, probes::SiteId site) {
  points_[IndexOf(id)].site = site;
  g_sites[IndexOf(id)].store(uint64_t{id} << 32 | static_cast<uint32_t>(site));
}

}  // namespace hotwick::agent::coreclr
