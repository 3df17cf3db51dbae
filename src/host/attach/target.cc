#include "host/attach/target.h"

#include <unistd.h>

#include <algorithm>
#include <map>
#include <optional>

#include "host/attach/target_runtime.h"
#include "host/attach/target_text.h"
#include "host/os/target_root.h"

namespace hotwick::attach {
namespace {

constexpr std::string_view kSeePs = "`hotwick ps` lists the processes that can be recorded";

// The error_number of Inspect's error for a live process that holds no runtime at all.
constexpr int kNoRuntime = ENOEXEC;

Error NoSuchProcess(pid_t pid) {
  return Error{fmt::format("no such process: {}; {}", pid, kSeePs), ESRCH};
}

Error Unreadable(pid_t pid, const std::optional<os::TaskStatus>& status, const Error& cause) {
  if (cause.error_number == ENOENT || cause.error_number == ESRCH) return NoSuchProcess(pid);
  if (cause.error_number != EACCES && cause.error_number != EPERM) return cause;
  if (status && status->uid != geteuid() && geteuid() != 0) {
    return Error{fmt::format("no permission to read process {}, which belongs to {}; run hotwick "
                             "as that user or as root",
                             pid, UserName(status->uid)),
                 EACCES};
  }
  return Error{fmt::format("no permission to read process {}, which is protected or has privileges "
                           "that hotwick lacks; run hotwick as root, with CAP_SYS_PTRACE",
                           pid),
               EACCES};
}

Error Ended(pid_t pid, const os::TaskStatus& status) {
  if (os::ListThreads(pid).size() > 1) {
    return Error{fmt::format("process {} is a zombie whose other threads still run, so it cannot "
                             "be attached to; launch it with `hotwick record -- COMMAND`",
                             pid),
                 ESRCH};
  }
  return Error{fmt::format("process {} has already exited, and is a zombie of process {}; {}", pid,
                           status.parent_id, kSeePs),
               ESRCH};
}

bool IsKernelThread(const os::TaskStatus& status) {
  constexpr pid_t kThreadDaemon = 2;
  return status.process_id == kThreadDaemon || status.parent_id == kThreadDaemon;
}

Result<Target> Inspect(pid_t pid) {
  const auto status = os::ReadTaskStatus(pid);
  if (!status) return Unreadable(pid, std::nullopt, status.error());
  if (status->process_id == 0) return NoSuchProcess(pid);
  if (status->process_id != pid) {
    return Fail("{0} is a thread of process {1}, not a process; use --pid {1}", pid,
                status->process_id);
  }
  if (status->state == 'Z' || status->state == 'X') return Ended(pid, *status);
  const auto mappings = os::ReadMappings(pid);
  if (!mappings) return Unreadable(pid, *status, mappings.error());
  const auto runtime = FindRuntime(pid, *mappings);
  const auto command = os::ReadCommandLine(pid);
  if (!command) return Unreadable(pid, *status, command.error());
  // Once a process has begun to exit, its files in /proc read as empty or cut short.
  if (command->empty() && os::ExecutablePath(pid).empty() && !IsKernelThread(*status))
    return Ended(pid, *status);
  if (!runtime) {
    return Error{fmt::format("process {} ({}) is not a JVM or a .NET process", pid, status->name),
                 kNoRuntime};
  }
  if (!runtime->refusal.empty()) {
    return Error{fmt::format("process {} {}", pid, runtime->refusal), ENOTSUP};
  }
  return Target{pid, *status, runtime->kind, runtime->version, runtime->file, *command};
}

// "12 (app.jar), 34 (Main -v)", short enough for one line.
std::string ListCandidates(const std::vector<Target>& targets) {
  constexpr size_t kMaxListed = 8;
  constexpr size_t kMaxProgramSize = 48;
  std::string text;
  for (size_t i = 0; i < std::min(targets.size(), kMaxListed); ++i) {
    const std::string program = ProgramAndArguments(targets[i]);
    text += fmt::format("{}{} ({}{})", i == 0 ? "" : ", ", targets[i].pid,
                        program.substr(0, kMaxProgramSize),
                        program.size() > kMaxProgramSize ? "..." : "");
  }
  if (targets.size() > kMaxListed) text += fmt::format(" and {} more", targets.size() - kMaxListed);
  return text;
}

std::vector<Target> TargetsBelow(pid_t ancestor) {
  std::multimap<pid_t, pid_t> children;
  for (const pid_t pid : os::ListProcesses()) {
    if (const auto status = os::ReadTaskStatus(pid)) children.emplace(status->parent_id, pid);
  }
  std::vector<Target> targets;
  // Each edge is used once, so pids that were reused while we listed them cannot make a loop.
  for (std::vector<pid_t> parents = {ancestor}; !parents.empty();) {
    const auto edge = children.extract(parents.back());
    if (edge.empty()) {
      parents.pop_back();
      continue;
    }
    parents.push_back(edge.mapped());
    if (auto target = Inspect(edge.mapped())) targets.push_back(std::move(*target));
  }
  return targets;
}

std::string NextStepWithoutRuntime(pid_t pid) {
  const std::vector<Target> below = TargetsBelow(pid);
  if (below.size() == 1) {
    return fmt::format(", but it started {}; use --pid {}", ListCandidates(below), below[0].pid);
  }
  if (!below.empty()) {
    return fmt::format(", but it started {}; give one of those to --pid", ListCandidates(below));
  }
  const auto status = os::ReadTaskStatus(pid);
  if (status && (status->name == "java" || status->name == "dotnet")) {
    return " yet; if it has only just started, try again in a moment";
  }
  return fmt::format("; {}", kSeePs);
}

bool CommandContains(pid_t pid, std::string_view text) {
  const auto command = os::ReadCommandLine(pid);
  if (!command || command->empty()) return false;
  std::string line;
  for (const std::string& word : *command) line.append(word).append(" ");
  line.pop_back();
  return line.find(text) != std::string::npos;
}

Result<Target> UnlessStopped(Target target) {
  if (target.status.state == 'T') {
    return Fail("process {0} is stopped; resume it with `kill -CONT {0}` first", target.pid);
  }
  if (target.status.state == 't') {
    return Fail("process {} is stopped in a debugger; let it continue first", target.pid);
  }
  return target;
}

}  // namespace

std::string_view RuntimeName(RuntimeKind runtime) {
  return runtime == RuntimeKind::kHotSpot ? "hotspot" : "coreclr";
}

Result<Target> IdentifyTarget(pid_t pid) {
  auto target = InspectTarget(pid);
  if (target) return target;
  Error error = target.error();
  if (error.error_number == kNoRuntime) error.message += NextStepWithoutRuntime(pid);
  return error;
}

Result<Target> InspectTarget(pid_t pid) {
  auto target = Inspect(pid);
  return target ? UnlessStopped(std::move(*target)) : target;
}

Result<Target> FindTargetByName(std::string_view text) {
  std::vector<Target> matches;
  std::optional<Error> refusal;
  for (const pid_t pid : os::ListProcesses()) {
    if (pid == getpid() || !CommandContains(pid, text)) continue;
    auto target = Inspect(pid);
    if (target) {
      matches.push_back(std::move(*target));
    } else if (target.error().error_number == ENOTSUP) {
      refusal = target.error();
    }
  }
  if (matches.size() == 1) return UnlessStopped(std::move(matches.front()));
  if (!matches.empty()) {
    return Fail("{} processes match \"{}\": {}; choose one with --pid", matches.size(), text,
                ListCandidates(matches));
  }
  if (refusal) return *refusal;
  return Fail("no JVM or .NET process{} has \"{}\" in its command line; {}",
              geteuid() == 0 ? "" : " of yours", text, kSeePs);
}

std::vector<Target> ListTargets() {
  std::vector<Target> targets;
  for (const pid_t pid : os::ListProcesses()) {
    if (auto target = Inspect(pid)) targets.push_back(std::move(*target));
  }
  std::ranges::sort(targets, {}, &Target::pid);
  return targets;
}

}  // namespace hotwick::attach
