#pragma once

#include "agent/coreclr/probes/catalog.h"
#include "agent/coreclr/probes/instantiations.h"
#include "agent/coreclr/probes/points.h"
#include "agent/coreclr/probes/shapes.h"
#include "agent/coreclr/probes/statics.h"

namespace hotwick::agent::coreclr {

// What one session has learned of the program. The catalog's mutex guards each change.
struct Knowledge {
  Knowledge(ComObject* info, int runtime_major) : catalog(info, runtime_major) {}

  void Unload(ModuleId module) {
    const base::Mutex::Lock lock(catalog.mutex());
    catalog.Remove(module);
    shapes.ForgetWanted();
    instantiations.ForgetCollectible();
  }

  Catalog catalog;
  Points points;
  Shapes shapes{catalog};
  Statics statics{shapes};
  Instantiations instantiations{catalog, points};
};

}  // namespace hotwick::agent::coreclr
