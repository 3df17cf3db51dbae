#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <span>

#include "agent/coreclr/probes/arena.h"
#include "agent/coreclr/probes/points.h"
#include "agent/coreclr/probes/shapes.h"

namespace hotwick::agent::coreclr {

// For each point, the static fields that the plan's expressions name.
class Statics {
 public:
  struct Set {
    std::span<const StaticSlot> slots;
    // A class gives its statics a place when it first needs them. Until all have one, the set is
    // learned again after this time.
    uint64_t stale_at_ns = UINT64_MAX;
  };

  explicit Statics(Shapes& shapes) : shapes_(shapes) {}

  // It neither locks nor waits. Null if the set is to be learned.
  const Set* Find(PointId point) const;
  // For the holder of the catalog's mutex.
  void Learn(PointId id, const Point& point);

 private:
  Shapes& shapes_;
  Arena arena_{4 << 20};
  const Set none_;
  std::span<std::atomic<const Set*>> sets_ =
      arena_.Zeroed<std::atomic<const Set*>>(Points::kMaxPoints);
};

}  // namespace hotwick::agent::coreclr
