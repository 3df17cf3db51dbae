#pragma once

// What differs between the kinds of probe: finding a module's places, and weaving them.

#include "agent/coreclr/probes/catalog.h"
#include "agent/coreclr/probes/points.h"
#include "agent/coreclr/probes/rejits.h"
#include "base/pages.h"
#include "rewrite/il/natives.h"

namespace hotwick::agent::coreclr {

// All of it outlives a ModuleProber.
struct ProbeTools {
  Catalog& catalog;
  Points& points;
  Rejits& rejits;
  const rewrite::il::Natives& natives;
};

// One thread at a time calls it, without the catalog's mutex. That must not be held while the
// runtime's metadata interface or the recorder is asked.
class ModuleProber : public base::PageAllocated {
 public:
  virtual ~ModuleProber() = default;

  // Adds a point for each place, and each woven body to the rejits; the caller requests them. At an
  // attach the catalog has all the loaded modules by the first call. A module that is loaded later
  // waits for this before any of its code runs.
  //
  // A collectible module is only to be refused. It can go whenever the catalog's mutex is not held.
  virtual void Probe(const LoadedModule& module) = 0;
  // For probes::OfferName.
  virtual void OfferNearNames() = 0;
};

}  // namespace hotwick::agent::coreclr
