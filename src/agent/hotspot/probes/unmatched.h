#pragma once

// What is done about patterns that nothing loaded has matched.

#include "agent/hotspot/probes/loaded_class.h"
#include "agent/hotspot/probes/nearest_lines.h"

namespace hotwick::hotspot {

// Looks into the files of the classes that the patterns name, and has the probe wait if they will
// match once they are loaded. Returns whether it does. This runs class loaders' code.
bool ExpectUnloadedClasses(const Java& java, NearestLines& lines);

// Offers the names in the loaded classes, if some pattern wants them.
void OfferLoadedNames(const Java& java);

}  // namespace hotwick::hotspot
