#pragma once

// The functions that woven code calls. They lead from its points to the core's sites.

#include "agent/coreclr/probes/knowledge.h"
#include "rewrite/il/natives.h"

namespace hotwick::agent::coreclr {

// They use `knowledge` only while a probes::SiteUse of its session is held.
const rewrite::il::Natives& NativesFor(Knowledge& knowledge);

}  // namespace hotwick::agent::coreclr
