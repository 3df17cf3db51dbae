#pragma once

#include "host/attach/target.h"
#include "host/os/result.h"

namespace hotwick::attach {

// Why the runtime would refuse an agent, as far as can be told without asking it.
Status CheckAttach(const Target& target);

}  // namespace hotwick::attach
