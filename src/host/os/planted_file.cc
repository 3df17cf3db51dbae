#include "host/os/planted_file.h"

#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <array>
#include <climits>

#include "host/os/paths.h"

namespace hotwick::os {
namespace {

constexpr int kMaxLinks = 40;

// In a sticky folder nobody else can swap what is not theirs, so the answer stays true.
bool IsPlanted(const struct stat& entry, const std::string& folder) {
  constexpr mode_t kShared = S_ISVTX | S_IWOTH;
  if (entry.st_uid == geteuid() || entry.st_uid == 0) return false;
  struct stat around {};
  if (stat(folder.c_str(), &around) != 0) return true;
  return (around.st_mode & kShared) == kShared && around.st_uid != entry.st_uid;
}

// A link there, such as the one behind /dev/stdout, stands for a file that is open already.
bool IsInProc(const std::string& folder) {
  struct statfs system {};
  return statfs(folder.c_str(), &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

}  // namespace

Result<Followed> FollowUnlessPlanted(const std::string& path) {
  std::string next = path;
  std::array<char, PATH_MAX> target;
  for (int links = 0; links <= kMaxLinks; ++links) {
    struct stat entry {};
    if (lstat(next.c_str(), &entry) != 0) return Followed{next, false};
    const std::string folder = FolderOf(next);
    if (IsPlanted(entry, folder + ".")) {
      return Fail(
          "cannot write {}: user {} has put that in a shared folder; remove it, or choose another "
          "place with -o",
          next, entry.st_uid);
    }
    const ssize_t size = readlink(next.c_str(), target.data(), target.size());
    if (size <= 0) return Followed{next, true};
    next = (target[0] == '/' ? "" : folder) + std::string(target.data(), size);
    if (IsInProc(folder + ".")) return Followed{next, true};
  }
  errno = ELOOP;
  return FailErrno("cannot write {}", path);
}

}  // namespace hotwick::os
