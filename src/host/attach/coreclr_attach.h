#pragma once

#include <map>
#include <string>

#include "host/attach/target.h"
#include "host/os/result.h"

namespace hotwick::attach {

// Has a running .NET process start the profiler in `agent_path`, a path as the target sees it.
// Returns once it is initialised; it works again on a process that already holds the agent.
Status LoadAgentIntoCoreClr(const Target& target, const std::string& agent_path,
                            const std::string& agent_options);

// Why the above would not work now, as far as that can be told.
Status CheckCoreClrTakesAgents(const Target& target);

// Probes need the runtime's main profiler slot, which the agent then keeps. Call it before the
// above. It succeeds if the slot is taken, since only the agent can tell by whom.
Status LoadProberIntoCoreClr(const Target& target, const std::string& agent_path);

// Changes `environment` so that each .NET process that inherits it loads the agent at start-up.
// `agent_path` holds no '=' and no ';'. The agent's options travel apart from this, in
// HOTWICK_AGENT_OPTIONS.
void AddCoreClrLaunchVariables(const std::string& agent_path,
                               std::map<std::string, std::string>& environment);
// The same for the main slot. Call it after the above.
void AddCoreClrProberVariables(const std::string& agent_path,
                               std::map<std::string, std::string>& environment);

}  // namespace hotwick::attach
