#include "host/recorder/meeting_place.h"

#include <fcntl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "host/os/process.h"
#include "host/os/unix_socket.h"
#include "wire/messages.h"

namespace hotwick::recorder {
namespace {

namespace fs = std::filesystem;

constexpr const char* kAgentName = "libhotwick.so";
constexpr const char* kSocketName = "socket";
constexpr std::string_view kFolderPrefix = "hotwick-";

Result<std::string> InstalledAgent() {
  std::error_code failure;
  const fs::path agent =
      fs::read_symlink("/proc/self/exe", failure).parent_path().parent_path() / "lib" / kAgentName;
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

bool AllowsCode(const std::string& folder) {
  struct statvfs mount = {};
  return statvfs(folder.c_str(), &mount) != 0 || (mount.f_flag & ST_NOEXEC) == 0;
}

bool CanLoad(const attach::Target& target, const std::string& agent) {
  std::error_code failure;
  const std::string inside = os::PathInside(target.pid, agent);
  return fs::equivalent(agent, inside, failure) && AllowsCode(inside) &&
         (target.status.uid == geteuid() || OthersCanRead(agent));
}

Error NoPlaceForCode(const std::string& installed) {
  return Fail(
      "the target cannot load {}, and its /tmp is mounted noexec; install hotwick where the "
      "target can read it",
      installed);
}

Error NoFolderIn(const std::string& parent) {
  Error error = FailErrno("cannot make a folder in the target's {}", parent);
  error.message += "; mount a writable one there, such as a tmpfs";
  return error;
}

// The loader finds a file that it already holds by its name alone, even after it was deleted. A
// second agent beside the first would need a second signal.
std::string ResidentAgent(pid_t pid) {
  const auto mappings = os::ReadMappings(pid);
  if (!mappings) return {};
  for (const os::Mapping& mapping : *mappings) {
    if (fs::path(mapping.path).filename() == kAgentName) return mapping.path;
  }
  return {};
}

}  // namespace

Result<MeetingPlace> MeetingPlace::Create(const std::string& parent,
                                          const std::string& parent_for_target) {
  MeetingPlace place;
  uint64_t random = 0;
  if (getrandom(&random, sizeof(random), 0) < 0) return FailErrno("cannot name a folder");
  place.name_ = fmt::format("{}{:016x}", kFolderPrefix, random);
  place.path_for_target_ = parent_for_target + "/" + place.name_;

  // Nothing here follows a link, since a hostile target owns this part of the file system.
  constexpr int kFolderFlags = O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
  place.parent_ = os::Fd(open(parent.c_str(), O_PATH | kFolderFlags));
  if (!place.parent_ || mkdirat(place.parent_.get(), place.name_.c_str(), 0700) != 0) {
    return NoFolderIn(parent_for_target);
  }
  place.folder_ = os::Fd(openat(place.parent_.get(), place.name_.c_str(), O_RDONLY | kFolderFlags));
  struct stat status = {};
  if (fstat(place.folder_.get(), &status) != 0 || status.st_uid != geteuid() ||
      (status.st_mode & 077) != 0) {
    return Fail("something replaced our folder {}", place.path_for_target_);
  }
  auto listener = os::ListenUnix(
      fmt::format("/proc/self/fd/{}/{}", place.folder_.get(), kSocketName), SOCK_SEQPACKET);
  if (!listener) return listener.error();
  place.listener_ = std::move(*listener);
  // The target may be another user. Who is let in is decided by the peer's credentials.
  if (fchmodat(place.folder_.get(), kSocketName, 0666, 0) != 0 ||
      fchmod(place.folder_.get(), 0711) != 0) {
    return FailErrno("cannot open {} to the target", place.path_for_target_);
  }
  return place;
}

Result<MeetingPlace> MeetingPlace::ForLaunch() {
  const auto agent = InstalledAgent();
  if (!agent) return agent.error();
  auto place = Create("/tmp/.", "/tmp");
  if (!place) return place;
  place->agent_path_ = *agent;
  // A JVM whose agent is out of reach does not start, and root's wrapper may switch users.
  const bool hidden = geteuid() == 0 && !OthersCanRead(*agent) && AllowsCode("/tmp");
  // -agentpath, JAVA_TOOL_OPTIONS and .NET's list of profilers give these a meaning.
  const bool unspellable = agent->find_first_of("=;\"") != std::string::npos;
  if (!hidden && !unspellable) return place;
  if (const Status copied = place->CopyAgent(*agent); !copied) return copied.error();
  return place;
}

Result<MeetingPlace> MeetingPlace::ForAttach(const attach::Target& target) {
  const auto agent = InstalledAgent();
  if (!agent) return agent.error();
  auto place = Create(os::PathInside(target.pid, "/tmp"), "/tmp");
  if (!place) return place;
  place->agent_path_ = ResidentAgent(target.pid);
  if (!place->agent_path_.empty()) return place;
  place->agent_path_ = *agent;
  if (const Status copied = CanLoad(target, *agent) ? Status{} : place->CopyAgent(*agent);
      !copied) {
    return copied.error();
  }
  return place;
}

Status MeetingPlace::CheckAttach(const attach::Target& target) {
  const auto agent = InstalledAgent();
  if (!agent) return agent.error();
  const std::string tmp = os::PathInside(target.pid, "/tmp");
  if (!os::Open(tmp, O_PATH | O_DIRECTORY | O_NOFOLLOW) ||
      faccessat(AT_FDCWD, tmp.c_str(), W_OK | X_OK, AT_EACCESS) != 0) {
    return NoFolderIn("/tmp");
  }
  if (!ResidentAgent(target.pid).empty() || CanLoad(target, *agent) || AllowsCode(tmp)) return {};
  return NoPlaceForCode(*agent);
}

Status MeetingPlace::CopyAgent(const std::string& installed) {
  agent_path_ = path_for_target_ + "/" + kAgentName;
  if (!AllowsCode(fmt::format("/proc/self/fd/{}", folder_.get()))) {
    return NoPlaceForCode(installed);
  }
  const auto content = os::ReadFile(installed);
  if (!content) return content.error();
  const os::Fd copy(
      openat(folder_.get(), kAgentName, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!copy || fchmod(copy.get(), 0755) != 0) return FailErrno("cannot write {}", agent_path_);
  return os::WriteAll(copy.get(), *content, agent_path_);
}

std::string MeetingPlace::agent_options() const {
  return fmt::format("{}{}/{}", wire::kSocketOption, path_for_target_, kSocketName);
}

void MeetingPlace::RemoveFiles() {
  if (!parent_) return;
  unlinkat(folder_.get(), kSocketName, 0);
  if (!keep_agent_) unlinkat(folder_.get(), kAgentName, 0);
  unlinkat(parent_.get(), name_.c_str(), AT_REMOVEDIR);
  parent_ = {};
}

}  // namespace hotwick::recorder
