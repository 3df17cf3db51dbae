#pragma once

#include <memory>

#include "agent/coreclr/probes/module_prober.h"

namespace hotwick::agent::coreclr {

// For trace, step and inject, which name methods.
std::unique_ptr<ModuleProber> NewCallProber(const ProbeTools& tools);

}  // namespace hotwick::agent::coreclr
