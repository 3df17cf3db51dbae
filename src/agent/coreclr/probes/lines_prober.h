#pragma once

#include <memory>

#include "agent/coreclr/probes/module_prober.h"

namespace hotwick::agent::coreclr {

// For log. It asks the recorder where each module's PDB has the line.
std::unique_ptr<ModuleProber> NewLineProber(const ProbeTools& tools);

}  // namespace hotwick::agent::coreclr
