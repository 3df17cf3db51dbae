#include "host/attach/coreclr_attach.h"

#include <sys/un.h>
#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <optional>
#include <thread>

#include "host/attach/coreclr_ipc.h"
#include "host/attach/coreclr_settings.h"
#include "host/os/paths.h"
#include "host/os/process.h"
#include "host/os/target_root.h"
#include "host/os/unix_socket.h"

namespace hotwick::attach {
namespace {

using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace)
using Clock = std::chrono::steady_clock;

// How long a runtime may need from being loaded to taking a profiler.
constexpr auto kStartUpTime = 3s;
constexpr auto kAnswerTime = 10s;

constexpr std::string_view kTryLaunch = "launch it with `hotwick record -- COMMAND`";

enum Hresult : uint32_t {
  kLoaded = 0,
  kAlreadyResident = 0x80131375,      // The agent's own answer: it has started the session.
  kRecorderUnreachable = 0x800704c9,  // Also the agent's own.
  kNotYetAvailable = 0x8013135b,
  kUninitialized = 0x80131371,
  kNoFreeSlot = 0x8013136a,
  kLibraryNotFound = 0x8007007e,
  kUnknownCommand = 0x80131385,
};

bool HoldsSocket(pid_t pid, uint64_t inode) {
  const std::string wanted = fmt::format("socket:[{}]", inode);
  return os::FindDescriptor(pid, [&](const std::string& link) { return link == wanted; })
      .has_value();
}

// The kernel knows where the process listens, whatever its TMPDIR, its pid in its own namespace and
// the sockets that earlier processes left behind.
std::optional<std::string> SocketPathOf(pid_t pid) {
  const auto table = os::ReadFile(fmt::format("/proc/{}/net/unix", pid));
  if (!table) return std::nullopt;
  for (const auto& socket : coreclr::DiagnosticSockets(*table)) {
    if (HoldsSocket(pid, socket.inode)) return socket.path;
  }
  return std::nullopt;
}

Error Disabled(const Target& target, const std::string& setting) {
  const bool can_launch = setting.find("_IPC") != std::string::npos;
  return Fail("cannot attach to process {}, which runs with {}; restart it without that{}{}",
              target.pid, setting, can_launch ? ", or " : "", can_launch ? kTryLaunch : "");
}

Error NoSocket(pid_t pid) {
  return Fail(
      "process {} has no diagnostics socket, perhaps because it cannot write to its "
      "TMPDIR or /tmp; {}",
      pid, kTryLaunch);
}

// Why the runtime has made no socket and never will, if its settings tell.
std::optional<Error> ReasonForNoSocket(const Target& target,
                                       const coreclr::Environment& environment) {
  if (const auto setting = coreclr::DisablingVariable(environment, "_IPC")) {
    return Disabled(target, *setting);
  }
  constexpr size_t kLongestFolder = sizeof(sockaddr_un::sun_path) - sizeof("/dotnet-diagnostic-");
  const auto folder = environment.find("TMPDIR");
  if (folder == environment.end() || folder->second.size() <= kLongestFolder) return std::nullopt;
  return Fail(
      "cannot attach to process {}: its TMPDIR is too long for the path of .NET's "
      "diagnostics socket; restart it with a shorter one, or {}",
      target.pid, kTryLaunch);
}

std::string PathFromHere(pid_t pid, const std::string& path) {
  return path.starts_with('/') ? os::PathInside(pid, path)
                               : fmt::format("/proc/{}/cwd/{}", pid, path);
}

Error SocketIsLost(pid_t pid, const std::string& path) {
  return Fail(
      "cannot attach to process {}: its diagnostics socket {} has been deleted or "
      "replaced; restart it, or {}",
      pid, path, kTryLaunch);
}

// The process chooses the path and its links, so we reach only what it could reach itself.
Result<os::Fd> ConnectAsItsUser(pid_t pid, const std::string& path) {
  const auto user = os::Credentials::Of(pid);
  const auto root = user ? os::TargetRoot::Of(pid, *user) : user.error();
  if (!root) return root.error();
  std::error_code ignored;
  const std::filesystem::path folder =
      root->OwnPath(std::filesystem::read_symlink(fmt::format("/proc/{}/cwd", pid), ignored));
  const auto file = root->Locate(folder / path);
  if (!file) return file.error();
  const os::ActingAs acting(*user);
  return os::ConnectUnix(os::PathOfFd(file->get()), SOCK_STREAM);
}

Result<os::Fd> Connect(pid_t pid, const std::string& path) {
  auto socket = ConnectAsItsUser(pid, path);
  const int number = socket ? 0 : socket.error().error_number;
  if (number == EACCES && geteuid() != 0) {
    return Fail("no permission to attach to process {}; run hotwick as its user or as root", pid);
  }
  if (!socket && number != ENOENT && number != ECONNREFUSED && number != EACCES) return socket;
  if (socket) {
    const auto peer = os::PeerCredentials(socket->get());
    if (peer && peer->pid == pid) return socket;
  }
  return SocketIsLost(pid, path);
}

Result<uint32_t> Exchange(pid_t pid, const std::string& path, const std::string& request) {
  const auto socket = Connect(pid, path);
  if (!socket) return socket.error();
  const Error hung_up = Fail("process {} ended, or hung up, while hotwick was attaching", pid);
  if (!os::Send(socket->get(), request)) return hung_up;
  std::string reply;
  while (reply.size() < coreclr::kReplyBytes) {
    const auto part = os::Receive(socket->get(), coreclr::kReplyBytes, kAnswerTime);
    if (!part && part.error().error_number == ETIMEDOUT) {
      return Fail(
          "process {} did not answer on its diagnostics socket within {} s; it may be "
          "frozen, or busy with another tool",
          pid, kAnswerTime.count());
    }
    if (!part || part->empty()) return hung_up;
    reply += *part;
  }
  const auto result = coreclr::ResultInReply(reply);
  if (!result) return Fail("process {} gave an answer that is not of .NET's protocol", pid);
  return *result;
}

Status Explain(pid_t pid, uint32_t result, const std::string& agent_path) {
  switch (result) {
    case kLoaded:
    case kAlreadyResident:
      return {};
    case kRecorderUnreachable:
      return Fail("the agent in process {} cannot reach hotwick's socket; {}", pid, kTryLaunch);
    case kNotYetAvailable:
    case kUninitialized:
      return Fail(
          "the runtime of process {} has not finished starting, or is shutting down; if "
          "DOTNET_DiagnosticPorts suspends it, resume it first",
          pid);
    case kNoFreeSlot:
      return Fail("process {} already holds as many profilers as .NET allows; restart it", pid);
    case kLibraryNotFound:
      return Fail("process {} cannot load {}; check that it may read and execute that file", pid,
                  agent_path);
    case kUnknownCommand:
      return Fail("the runtime of process {} was built without support for profilers", pid);
    default:
      return Fail("process {} refused to load {} (HRESULT {:#010x}); {}", pid, agent_path, result,
                  kTryLaunch);
  }
}

// Gives the runtime's answer.
Result<uint32_t> Load(const Target& target, const Result<std::string>& request) {
  const auto environment = os::ReadEnvironment(target.pid);
  if (!environment) return environment.error();
  if (const auto setting = coreclr::DisablingVariable(*environment, "_Profiler")) {
    return Disabled(target, *setting);
  }
  if (!request) return request.error();
  for (const auto deadline = Clock::now() + kStartUpTime;; std::this_thread::sleep_for(10ms)) {
    const bool last_try = Clock::now() >= deadline;
    if (const auto path = SocketPathOf(target.pid)) {
      const auto result = Exchange(target.pid, *path, *request);
      if (!result) return result.error();
      const bool starting = *result == kNotYetAvailable || *result == kUninitialized;
      if (!starting || last_try) return *result;
    } else if (const auto reason = ReasonForNoSocket(target, *environment)) {
      return *reason;
    } else if (const auto status = os::ReadTaskStatus(target.pid);
               !status || status->state == 'Z') {
      return Fail("process {} ended while hotwick was attaching", target.pid);
    } else if (last_try) {
      return NoSocket(target.pid);
    }
  }
}

}  // namespace

Status LoadAgentIntoCoreClr(const Target& target, const std::string& agent_path,
                            const std::string& agent_options) {
  const auto result = Load(target, coreclr::AttachProfilerRequest(agent_path, agent_options));
  if (!result) return result.error();
  return Explain(target.pid, *result, agent_path);
}

Status CheckCoreClrTakesAgents(const Target& target) {
  const auto environment = os::ReadEnvironment(target.pid);
  if (!environment) return environment.error();
  if (const auto setting = coreclr::DisablingVariable(*environment, "_Profiler")) {
    return Disabled(target, *setting);
  }
  const auto path = SocketPathOf(target.pid);
  if (!path) return ReasonForNoSocket(target, *environment).value_or(NoSocket(target.pid));
  std::error_code failure;
  if (std::filesystem::is_socket(PathFromHere(target.pid, *path), failure)) return {};
  return SocketIsLost(target.pid, *path);
}

Status LoadProberIntoCoreClr(const Target& target, const std::string& agent_path) {
  const auto result =
      Load(target, coreclr::AttachProfilerRequest(agent_path, "", coreclr::ProfilerClass::kProber));
  if (!result) return result.error();
  return *result == kNoFreeSlot ? Status{} : Explain(target.pid, *result, agent_path);
}

// The agent is a notification profiler, so a main profiler's variables are left as they are.
void AddCoreClrLaunchVariables(const std::string& agent_path,
                               std::map<std::string, std::string>& environment) {
  const auto is_on = [&](const std::string& name) {
    return environment.contains(name) && environment[name] == "1";
  };
  const bool keep_others = is_on("CORECLR_ENABLE_NOTIFICATION_PROFILERS") ||
                           is_on("DOTNET_ENABLE_NOTIFICATION_PROFILERS");
  const std::string ours = fmt::format("{}={};", agent_path, coreclr::kProfilerClassId);
  environment.try_emplace("CORECLR_NOTIFICATION_PROFILERS");
  environment.try_emplace("CORECLR_ENABLE_NOTIFICATION_PROFILERS");
  // The JIT then keeps, for each method, what it has inlined and where.
  if (!environment.contains("COMPlus_RichDebugInfo"))
    environment.try_emplace("DOTNET_RichDebugInfo", "1");
  // Each spelling that is present overrides the plainer ones.
  for (const std::string prefix : {"CORECLR_", "DOTNET_"}) {
    for (const char* suffix : {"", "_64"}) {
      const auto list = environment.find(prefix + "NOTIFICATION_PROFILERS" + suffix);
      if (list == environment.end() || (keep_others && list->second.starts_with(ours))) continue;
      list->second = ours + (keep_others ? list->second : "");
    }
    const auto enable = environment.find(prefix + "ENABLE_NOTIFICATION_PROFILERS");
    if (enable != environment.end()) enable->second = "1";
  }
}

// A profiler of this list may ask for the main slot too, and is skipped if that is taken.
void AddCoreClrProberVariables(const std::string& agent_path,
                               std::map<std::string, std::string>& environment) {
  const std::string ours = fmt::format("{}={};", agent_path, coreclr::kProberClassId);
  for (const std::string prefix : {"CORECLR_", "DOTNET_"}) {
    for (const char* suffix : {"", "_64"}) {
      const auto list = environment.find(prefix + "NOTIFICATION_PROFILERS" + suffix);
      if (list != environment.end()) list->second.insert(0, ours);
    }
  }
}

}  // namespace hotwick::attach
