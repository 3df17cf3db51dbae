#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "agent/coreclr/probes/catalog.h"
#include "agent/coreclr/probes/points.h"
#include "base/flat_map.h"

namespace hotwick::agent::coreclr {

// Gives each instantiation of a probed generic method a point and a site of its own. One is known
// by its open method's point, its declaring type, and the method's own type arguments.
class Instantiations {
 public:
  Instantiations(Catalog& catalog, Points& points) : catalog_(catalog), points_(points) {}
  Instantiations(const Instantiations&) = delete;
  Instantiations& operator=(const Instantiations&) = delete;
  ~Instantiations();

  // A key begins as the open point, and takes in each of the types.
  static uint64_t Extend(uint64_t key, ClassId type) { return base::Hash(type, key); }
  // It neither locks nor waits, and may be called at any time. 0 is for one that is not wanted, and
  // nothing for one that is yet to be learned.
  static std::optional<PointId> Find(PointId open, uint64_t key);

  // The rest is for the holder of the catalog's mutex.
  PointId Learn(PointId open, std::span<const ClassId> types);
  // The id of a type that is unloaded may come to mean another.
  void ForgetCollectible();

 private:
  // 0 if it is not wanted.
  PointId PointFor(PointId open, std::span<const ClassId> types);
  void Publish(uint64_t key, PointId point);
  void Clear();

  Catalog& catalog_;
  Points& points_;
  base::FlatMap<PointId> by_name_{Points::kMaxPoints};
  size_t count_ = 0;
  bool has_collectible_ = false;
};

}  // namespace hotwick::agent::coreclr
