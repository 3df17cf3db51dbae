#pragma once

#include <string>
#include <vector>

#include "host/os/child.h"

namespace hotwick::recorder {

struct LaunchPlan {
  std::vector<std::string> command;
  os::Environment environment;
};

// Changes a command and its environment so that every JVM and .NET process below loads the agent.
LaunchPlan PlanLaunch(LaunchPlan plan, const std::string& agent_path,
                      const std::string& agent_options);

}  // namespace hotwick::recorder
