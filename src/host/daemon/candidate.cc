#include "host/daemon/candidate.h"

#include <algorithm>
#include <sstream>

#include "host/analysis/filter.h"
#include "host/attach/target_text.h"
#include "host/os/machine.h"

namespace hotwick::daemon {

std::optional<Candidate> Candidate::Read(pid_t pid) {
  const auto status = os::ReadTaskStatus(pid);
  auto command = os::ReadCommandLine(pid);
  auto environment = os::ReadEnvironment(pid);
  if (!status || !command || command->empty()) return std::nullopt;
  Candidate candidate{status->uid, std::move(*command),
                      environment ? std::move(*environment) : os::Environment()};
  std::istringstream lines(os::TextOf(fmt::format("/proc/{}/cgroup", pid)));
  for (std::string line; std::getline(lines, line);) {
    candidate.cgroups.push_back(line.substr(std::min(line.find('/'), line.size())));
  }
  return candidate;
}

bool Candidate::Meets(const Rule& rule) const {
  const auto is_in_cgroup = [&](const std::string& path) {
    return analysis::MatchesGlob(rule.cgroup, path);
  };
  const auto has_variable = [&](const auto& wanted) {
    const auto found = environment.find(wanted.first);
    return found != environment.end() && analysis::MatchesGlob(wanted.second, found->second);
  };
  return (rule.command.empty() || attach::MatchesCommand(rule.command, command)) &&
         (rule.cgroup.empty() || std::ranges::any_of(cgroups, is_in_cgroup)) &&
         (rule.runtime.empty() || !runtime || rule.runtime == RuntimeName(*runtime)) &&
         std::ranges::all_of(rule.environment, has_variable) &&
         (rule.user.empty() || rule.user == std::to_string(uid) ||
          rule.user == attach::UserName(uid));
}

}  // namespace hotwick::daemon
