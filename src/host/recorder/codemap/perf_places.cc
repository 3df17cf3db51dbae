#include "host/recorder/codemap/perf_places.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "host/os/machine.h"
#include "host/os/paths.h"
#include "host/os/process.h"
#include "host/os/target_root.h"

namespace hotwick::recorder {
namespace {

constexpr const char* kMapFolder = "/tmp";

bool SharesMounts(pid_t pid) {
  std::error_code failure;
  return std::filesystem::equivalent("/proc/self/ns/mnt", fmt::format("/proc/{}/ns/mnt", pid),
                                     failure);
}

bool SharesRoot(pid_t pid) {
  std::error_code failure;
  return SharesMounts(pid) && std::filesystem::equivalent("/", os::PathInside(pid, "/"), failure);
}

bool MayWriteThere(const os::TaskStatus& task, const os::Fd& folder) {
  struct stat status = {};
  if (task.uid == geteuid()) return true;
  if (fstat(folder.get(), &status) != 0) return false;
  return status.st_uid == task.uid ||
         (status.st_mode & (status.st_gid == task.gid ? S_IWGRP : S_IWOTH)) != 0;
}

// Whether no link or mount of the process's has had a say in where `path` leads.
bool IsAsWeSeeIt(pid_t pid, const os::Fd& folder, const std::filesystem::path& path) {
  std::error_code failure;
  const auto real = std::filesystem::read_symlink(os::PathOfFd(folder.get()), failure);
  return SharesRoot(pid) && real / path.filename() == path.lexically_normal();
}

Result<PerfFile> FileInside(const attach::Target& target, const std::string& folder,
                            const std::string& name, bool as_code) {
  const auto root = os::TargetRoot::Of(target.pid);
  if (!root) return root.error();
  auto located = root->Locate(folder + "/.");
  if (!located) {
    return Fail("process {} has no folder {}: {}", target.pid, folder,
                std::generic_category().message(located.error().error_number));
  }
  if (as_code && !os::AllowsCode(os::PathOfFd(located->get()))) {
    return Fail(
        "perf finds a jitdump only if the process maps it as code, and its {} is mounted noexec; "
        "choose another folder with --jitdump-dir",
        folder);
  }
  const std::string path = (std::filesystem::path(folder) / name).string();
  // The process chooses the file's text, and with a link or a mount it could choose its folder too.
  if (!MayWriteThere(target.status, *located) && !IsAsWeSeeIt(target.pid, *located, path)) {
    return Fail(
        "{} of process {} leads to a folder that its user {} may not write to, so hotwick does not "
        "either; {}",
        folder, target.pid, target.status.uid,
        as_code ? "choose another with --jitdump-dir" : "give it a /tmp of its own");
  }
  return PerfFile(std::move(*located), name,
                  SharesRoot(target.pid) ? path : os::PathInside(target.pid, path), target.status);
}

Status Check(const PerfFile& file, pid_t pid, bool force, std::vector<std::string>& replaced) {
  if (!force && file.IsOpenIn(pid)) {
    return Fail("process {} is writing {} itself; use that, or replace it with --force", pid,
                file.path());
  }
  if (file.Exists()) replaced.push_back(file.path());
  return file.CheckWritable();
}

}  // namespace

Result<PerfPlaces> PerfPlaces::Of(const attach::Target& target, const CodeRequest& request) {
  PerfPlaces places;
  auto own_folder = os::Open(kMapFolder, O_PATH | O_DIRECTORY);
  if (!own_folder) return own_folder.error();
  const std::string name = fmt::format("perf-{}.map", target.pid);
  places.maps.emplace_back(std::move(*own_folder), name, fmt::format("{}/{}", kMapFolder, name),
                           target.status);
  if (!SharesMounts(target.pid)) {
    auto inner =
        FileInside(target, kMapFolder, fmt::format("perf-{}.map", target.status.own_id), false);
    if (!inner) return inner.error();
    if (!inner->HasPlaceOf(places.maps.front())) places.maps.push_back(std::move(*inner));
  }
  for (const PerfFile& map : places.maps) {
    if (Status fit = Check(map, target.pid, request.force, places.replaced); !fit)
      return fit.error();
  }
  if (!request.jitdump_folder) return places;
  auto jitdump = FileInside(target, *request.jitdump_folder,
                            fmt::format("jit-{}.dump", target.status.own_id), true);
  if (!jitdump) return jitdump.error();
  if (Status fit = Check(*jitdump, target.pid, request.force, places.replaced); !fit)
    return fit.error();
  places.jitdump.emplace(std::move(*jitdump));
  return places;
}

bool MapsCodeTwice(pid_t pid) {
  const auto mappings = os::ReadMappings(pid);
  return mappings && std::ranges::any_of(*mappings, [](const os::Mapping& mapping) {
           return mapping.executable && mapping.path.starts_with("/memfd:doublemapper");
         });
}

}  // namespace hotwick::recorder
