#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <span>
#include <string_view>

#include "agent/coreclr/probes/arena.h"
#include "agent/coreclr/probes/catalog.h"
#include "agent/probe/probes.h"

namespace hotwick::agent::coreclr {

// A place that is probed. Several can share a site, as overloads do.
struct Point {
  probes::SiteId site = probes::SiteId::kNone;
  TypeDefinition type;
  Token method = 0;   // As the user knows it.
  ClassId owner = 0;  // Only of an instantiation that cannot be unloaded.
  // Of the values from kFirstVariable on: the arguments, or for log what was named.
  std::span<const std::string_view> variables;
  uint32_t argument_count = 0;  // Of those, the first so many are the method's arguments.
};

// What woven code knows a point by: 16 bits that differ from session to session, and then an index.
// 0 is none.
using PointId = uint32_t;

class Points {
 public:
  static constexpr size_t kMaxPoints = 1 << 15;

  Points();

  // These four are for the holder of the catalog's mutex. The first two give 0 when there is no
  // room.
  PointId Add(const Point& point);
  // The same in two steps, so that a method that cannot be woven gets no site.
  PointId Reserve(const Point& point);
  void Bind(PointId id, probes::SiteId site);
  Arena& arena() { return arena_; }

  // Any thread may call it, with an id of this session.
  const Point& operator[](PointId id) const { return points_[IndexOf(id)]; }

  // These take an id of any session.
  static uint32_t IndexOf(PointId id) { return id % kMaxPoints; }
  static PointId WithIndex(PointId id, uint32_t index) { return id - IndexOf(id) + index; }
  static probes::SiteId SiteOf(PointId id) {
    const uint64_t bound = g_sites[IndexOf(id)].load(std::memory_order_acquire);
    return bound >> 32 == id ? static_cast<probes::SiteId>(bound) : probes::SiteId::kNone;
  }

 private:
  // A point's id, and then its site's.
  // NOLINTNEXTLINE(readability-identifier-naming): it outlasts every session, as woven code does.
  static inline constinit std::array<std::atomic<uint64_t>, kMaxPoints> g_sites{};

  const PointId first_;
  base::Array<Point> points_{kMaxPoints};
  uint32_t count_ = 0;
  Arena arena_{4 << 20};
};

}  // namespace hotwick::agent::coreclr
