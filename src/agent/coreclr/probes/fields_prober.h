#pragma once

#include <memory>

#include "agent/coreclr/probes/module_prober.h"

namespace hotwick::agent::coreclr {

// For watch. It weaves each method that uses one of the fields, in whichever module that is.
std::unique_ptr<ModuleProber> NewFieldProber(const ProbeTools& tools);

}  // namespace hotwick::agent::coreclr
