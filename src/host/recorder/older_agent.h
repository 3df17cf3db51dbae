#pragma once

// An agent is never unloaded, so it may be older than this recorder. `features` are its Hello's.

#include <cstdint>
#include <string>

#include "host/os/result.h"
#include "host/recorder/settings.h"

namespace hotwick::recorder {

// Fails if the agent lacks something that was asked for, and names all of that.
Status CheckAgentCan(const Settings& settings, uint64_t features);

// A sentence on what else the recording will lack; empty if nothing.
std::string NoteOnOlderAgent(const Settings& settings, uint64_t features);

}  // namespace hotwick::recorder
