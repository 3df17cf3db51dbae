#pragma once

#include "agent/hotspot/probes/places.h"

namespace hotwick::hotspot {

// Why the plan's expressions cannot be read at that place, to continue "cannot probe NAME: "; or
// nothing. `shape` is null for a class that is not loaded yet, which may inherit any field.
Name ExplainUnknownVariable(const bytecode::ClassFile& file, const ClassShape* shape,
                            const bytecode::Member& method, const ProbePlace& place);

}  // namespace hotwick::hotspot
