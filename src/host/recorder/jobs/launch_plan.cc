#include "host/recorder/jobs/launch_plan.h"

#include <filesystem>

#include "host/attach/coreclr_attach.h"
#include "wire/messages.h"

namespace hotwick::recorder {

LaunchPlan PlanLaunch(LaunchPlan plan, const std::string& agent_path,
                      const std::string& agent_options) {
  plan.environment[wire::kOptionsVariable] = agent_options;
  attach::AddCoreClrLaunchVariables(agent_path, plan.environment);

  const std::string flag = fmt::format("-agentpath:{}={}", agent_path, agent_options);
  const bool needs_quotes = flag.find_first_of(" \t\n'") != std::string::npos;
  std::string tool_options = needs_quotes ? fmt::format("\"{}\"", flag) : flag;
  if (const auto own = plan.environment.find("JAVA_TOOL_OPTIONS"); own != plan.environment.end()) {
    tool_options = own->second + " " + tool_options;
  }
  // A JVM announces JAVA_TOOL_OPTIONS on stderr. One that we start ourselves takes a flag instead,
  // and its agent then sets the variable for its children.
  if (std::filesystem::path(plan.command.front()).filename() == "java") {
    plan.command.insert(plan.command.begin() + 1, flag);
    plan.environment[wire::kChildJavaOptionsVariable] = tool_options;
  } else {
    plan.environment["JAVA_TOOL_OPTIONS"] = tool_options;
  }
  return plan;
}

}  // namespace hotwick::recorder
