#include "host/recorder/jobs/meeting_place.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <optional>

#include "host/os/acting_as.h"
#include "host/os/machine.h"
#include "host/os/paths.h"
#include "host/os/process.h"
#include "host/os/target_root.h"
#include "host/os/unix_socket.h"
#include "wire/give_way.h"
#include "wire/messages.h"

namespace hotwick::recorder {
namespace {

namespace fs = std::filesystem;

constexpr const char* kAgentName = "libhotwick.so";
constexpr std::string_view kSocketName = "socket";
constexpr std::string_view kFolderPrefix = "hotwick-";
constexpr std::array kParents{"/tmp", "/var/tmp", "/dev/shm", "/run"};

// We run from PREFIX/lib/hotwick when installed, and from PREFIX/bin in a build.
Result<std::string> InstalledAgent() {
  std::error_code failure;
  const fs::path folder = fs::read_symlink("/proc/self/exe", failure).parent_path();
  const fs::path above = folder.parent_path();
  const fs::path agent = (folder.filename() == "hotwick" ? above : above / "lib") / kAgentName;
  if (access(agent.c_str(), R_OK) != 0) {
    return FailErrno("the installation is incomplete: cannot read the agent at {}", agent.string());
  }
  return agent.string();
}

bool OthersCanRead(const fs::path& file) {
  std::error_code failure;
  const auto allows = [&](const fs::path& path, fs::perms wanted) {
    return (fs::status(path, failure).permissions() & wanted) != fs::perms::none;
  };
  for (fs::path folder = file; folder != folder.root_path();) {
    folder = folder.parent_path();
    if (!allows(folder, fs::perms::others_exec)) return false;
  }
  return allows(file, fs::perms::others_read);
}

bool CanLoad(const attach::Target& target, const std::string& agent) {
  std::error_code failure;
  const std::string inside = os::PathInside(target.pid, agent);
  return fs::equivalent(agent, inside, failure) && os::AllowsCode(inside) &&
         (target.status.uid == geteuid() || OthersCanRead(agent));
}

bool IsMusl(const os::Mapping& mapping) {
  const std::string name = fs::path(mapping.path).filename();
  return name.starts_with("ld-musl") || name == "libc.so";
}

bool IsDeletedAgent(const std::string& link) {
  return link.ends_with(fmt::format("/{} (deleted)", kAgentName));
}

// Any other file would only pass the call on to this one, and stay loaded. The path of a file that
// has gone may not be the one that the loader knows it by, but glibc's also finds it by its soname.
// musl's needs the very file, which the agent holds open for that.
std::string ResidentAgent(pid_t pid, const os::TargetRoot& root) {
  const auto mappings = os::ReadMappings(pid);
  if (!mappings) return {};
  for (const os::Mapping& mapping : *mappings) {
    if (fs::path(mapping.path).filename() != kAgentName) continue;
    if (!mapping.deleted) return root.OwnPath(mapping.path);
    if (std::ranges::none_of(*mappings, IsMusl)) return kAgentName;
    if (const auto held = os::FindDescriptor(pid, IsDeletedAgent)) {
      return fmt::format("/proc/self/fd/{}", *held);
    }
  }
  return {};
}

// Root may be nobody in another user namespace. It could then make no file on that namespace's
// mounts, and the agent would not trust its socket.
std::optional<os::ActingAs> ActAsUserOfNamespace(const attach::Target& target) {
  std::error_code failure;
  if (fs::equivalent("/proc/self/ns/user", fmt::format("/proc/{}/ns/user", target.pid), failure) ||
      failure) {
    return std::nullopt;
  }
  return std::optional<os::ActingAs>(std::in_place, target.status);
}

struct AttachPlan {
  std::string agent;
  bool needs_copy = false;
  os::Fd parent;
  std::string parent_name;
};

// Why the folder will not do, or else empty.
std::string Unfitness(const Result<os::Fd>& folder, bool for_code) {
  const auto reason = [](int number) { return std::generic_category().message(number); };
  if (!folder) return reason(folder.error().error_number);
  if (faccessat(folder->get(), ".", W_OK | X_OK, AT_EACCESS) != 0) return reason(errno);
  return for_code && !os::AllowsCode(os::PathOfFd(folder->get())) ? "mounted noexec" : "";
}

Result<AttachPlan> PlanAttach(const attach::Target& target) {
  const auto installed = InstalledAgent();
  const auto root = installed ? os::TargetRoot::Of(target.pid) : installed.error();
  if (!root) return root.error();
  AttachPlan plan{.agent = ResidentAgent(target.pid, *root)};
  if (plan.agent.empty()) plan = {.agent = *installed, .needs_copy = !CanLoad(target, *installed)};

  const auto acting = ActAsUserOfNamespace(target);
  std::vector<std::string> reasons;
  for (const char* name : kParents) {
    auto folder = root->Locate(name);
    if (const std::string reason = Unfitness(folder, plan.needs_copy); !reason.empty()) {
      reasons.push_back(fmt::format("{} ({})", name, reason));
      continue;
    }
    plan.parent = std::move(*folder);
    plan.parent_name = name;
    return plan;
  }
  return Fail("process {} has no place for hotwick's {}: {}; mount a tmpfs on one of these{}",
              target.pid, plan.needs_copy ? "agent" : "socket", fmt::join(reasons, ", "),
              plan.needs_copy ? ", with exec, or let it load " + *installed : "");
}

}  // namespace

Result<MeetingPlace> MeetingPlace::Create(os::Fd parent, const std::string& parent_for_target,
                                          bool yielding) {
  MeetingPlace place;
  place.socket_name_ = yielding ? wire::kYieldingSocketName : kSocketName;
  uint64_t random = 0;
  if (getrandom(&random, sizeof(random), 0) < 0) return FailErrno("cannot name a folder");
  place.name_ = fmt::format("{}{:016x}", kFolderPrefix, random);
  place.path_for_target_ = parent_for_target + "/" + place.name_;

  // Nothing here follows a link, since a hostile target owns this part of the file system.
  constexpr int kFolderFlags = O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
  place.parent_ = std::move(parent);
  if (mkdirat(place.parent_.get(), place.name_.c_str(), 0700) != 0) {
    return FailErrno("cannot make a folder in the target's {}", parent_for_target);
  }
  place.folder_ = os::Fd(openat(place.parent_.get(), place.name_.c_str(), O_RDONLY | kFolderFlags));
  struct stat status = {};
  if (fstat(place.folder_.get(), &status) != 0 || status.st_uid != geteuid() ||
      (status.st_mode & 077) != 0) {
    return Fail("something replaced our folder {}", place.path_for_target_);
  }
  auto listener = os::ListenUnix(
      fmt::format("/proc/self/fd/{}/{}", place.folder_.get(), place.socket_name_), SOCK_SEQPACKET);
  if (!listener) return listener.error();
  place.listener_ = std::move(*listener);
  // The target may be another user. Who is let in is decided by the peer's credentials.
  if (fchmodat(place.folder_.get(), place.socket_name_.c_str(), 0666, AT_SYMLINK_NOFOLLOW) != 0 ||
      fchmod(place.folder_.get(), 0711) != 0) {
    return FailErrno("cannot open {} to the target", place.path_for_target_);
  }
  return place;
}

Result<MeetingPlace> MeetingPlace::ForLaunch() {
  const auto agent = InstalledAgent();
  if (!agent) return agent.error();
  auto tmp = os::Open("/tmp", O_PATH | O_DIRECTORY);
  auto place = tmp ? Create(std::move(*tmp), "/tmp") : tmp.error();
  if (!place) return place;
  place->agent_path_ = *agent;
  // A JVM whose agent is out of reach does not start, and root's wrapper may switch users.
  const bool hidden = geteuid() == 0 && !OthersCanRead(*agent) && os::AllowsCode("/tmp");
  // -agentpath, JAVA_TOOL_OPTIONS and .NET's list of profilers give these a meaning.
  const bool unspellable = agent->find_first_of("=;\"") != std::string::npos;
  if (!hidden && !unspellable) return place;
  if (!os::AllowsCode("/tmp")) {
    return Fail(
        "a runtime cannot be given the path {}, and /tmp is mounted noexec; install hotwick in a "
        "path without =, ; and \"",
        *agent);
  }
  const auto content = os::ReadFile(*agent);
  if (const Status added = content ? place->AddAgent(*content) : content.error(); !added) {
    return added.error();
  }
  return place;
}

Result<MeetingPlace> MeetingPlace::ForAttach(const attach::Target& target, bool yielding) {
  auto plan = PlanAttach(target);
  if (!plan) return plan.error();
  const auto content = plan->needs_copy ? os::ReadFile(plan->agent) : std::string();
  if (!content) return content.error();
  const auto acting = ActAsUserOfNamespace(target);
  auto place = Create(std::move(plan->parent), plan->parent_name, yielding);
  if (!place) return place;
  place->agent_path_ = plan->agent;
  if (const Status added = plan->needs_copy ? place->AddAgent(*content) : Status{}; !added) {
    return added.error();
  }
  return place;
}

Status MeetingPlace::CheckAttach(const attach::Target& target) {
  const auto plan = PlanAttach(target);
  return plan ? Status{} : plan.error();
}

Status MeetingPlace::AddAgent(std::string_view content) {
  agent_path_ = path_for_target_ + "/" + kAgentName;
  const os::Fd copy(
      openat(folder_.get(), kAgentName, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!copy || fchmod(copy.get(), 0755) != 0) return FailErrno("cannot write {}", agent_path_);
  return os::WriteAll(copy.get(), content, agent_path_);
}

std::string MeetingPlace::agent_options() const {
  return fmt::format("{}{}/{}", wire::kSocketOption, path_for_target_, socket_name_);
}

void MeetingPlace::RemoveFiles() {
  if (!parent_) return;
  unlinkat(folder_.get(), socket_name_.c_str(), 0);
  if (!keep_agent_) unlinkat(folder_.get(), kAgentName, 0);
  unlinkat(parent_.get(), name_.c_str(), AT_REMOVEDIR);
  parent_ = {};
}

}  // namespace hotwick::recorder
