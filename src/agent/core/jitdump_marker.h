#pragma once

// perf learns of a jitdump only from an executable mapping of it in the profiled process. The
// recorder writes the file. The agent maps one page of it, never touches that, and leaves it there
// for a perf that starts later.

#include <cstdint>
#include <optional>

#include "agent/core/channel.h"
#include "wire/messages.h"

namespace hotwick::agent {

// At the start of a session with those `features`. One that maps code removes the last one's page.
std::optional<wire::Refusal> RenewJitdumpMarker(const Channel& channel, uint64_t features);

}  // namespace hotwick::agent
