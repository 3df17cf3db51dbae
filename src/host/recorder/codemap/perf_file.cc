#include "host/recorder/codemap/perf_file.h"

#include <fcntl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <optional>

#include "host/os/acting_as.h"
#include "host/os/paths.h"

namespace hotwick::recorder {
namespace {

// Of `folder` itself when `name` is empty.
std::optional<struct stat> StatusOf(const os::Fd& folder, const std::string& name = {}) {
  struct stat status = {};
  if (fstatat(folder.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) != 0) {
    return std::nullopt;
  }
  return status;
}

bool AreSame(const std::optional<struct stat>& one, const std::optional<struct stat>& other) {
  return one && other && one->st_dev == other->st_dev && one->st_ino == other->st_ino;
}

}  // namespace

bool PerfFile::Exists() const { return StatusOf(folder_, name_).has_value(); }

bool PerfFile::IsOpenIn(pid_t pid) const {
  const auto ours = StatusOf(folder_, name_);
  std::error_code failure;
  for (std::filesystem::directory_iterator entry(fmt::format("/proc/{}/fd", pid), failure), end;
       ours && !failure && entry != end; entry.increment(failure)) {
    struct stat status = {};
    if (stat(entry->path().c_str(), &status) == 0 && AreSame(ours, status)) return true;
  }
  return false;
}

bool PerfFile::HasPlaceOf(const PerfFile& other) const {
  return name_ == other.name_ && AreSame(StatusOf(folder_), StatusOf(other.folder_));
}

Status PerfFile::CheckWritable() const {
  if (faccessat(folder_.get(), ".", W_OK | X_OK, AT_EACCESS) != 0) {
    return FailErrno("cannot write {}", path_);
  }
  const auto old = StatusOf(folder_, name_);
  const auto folder = StatusOf(folder_);
  if (!old || !folder) return {};
  if (S_ISDIR(old->st_mode)) return Fail("cannot write {}: it is a folder; remove it", path_);
  const uid_t user = geteuid();
  if ((folder->st_mode & S_ISVTX) != 0 && user != 0 && user != old->st_uid &&
      user != folder->st_uid) {
    return Fail("cannot replace {}: it belongs to user {}; have it removed, or run as root", path_,
                old->st_uid);
  }
  return {};
}

Status PerfFile::Replace(std::string_view content) {
  Status replaced = ReplaceAsCurrentUser(content);
  if (replaced || replaced.error().error_number != EOVERFLOW) return replaced;
  const os::ActingAs acting(process_);
  return ReplaceAsCurrentUser(content);
}

Status PerfFile::ReplaceAsCurrentUser(std::string_view content) {
  uint64_t random = 0;
  if (getrandom(&random, sizeof(random), 0) < 0) return FailErrno("cannot name a file");
  const std::string draft = fmt::format(".hotwick-{:016x}", random);
  os::Fd file(openat(folder_.get(), draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file) return FailErrno("cannot write {}", path_);
  // Addresses of code help an attacker, so no other user may read them.
  if (process_.gid != getegid() && fchown(file.get(), -1, process_.gid) == 0)
    fchmod(file.get(), 0640);
  Status written = os::WriteAll(file.get(), content, path_);
  if (written && renameat(folder_.get(), draft.c_str(), folder_.get(), name_.c_str()) != 0) {
    written = FailErrno("cannot replace {}", path_);
  }
  if (!written) {
    unlinkat(folder_.get(), draft.c_str(), 0);
    return written;
  }
  file_ = std::move(file);
  size_ = static_cast<off_t>(content.size());
  return {};
}

Status PerfFile::Append(std::string_view content) {
  Status written = os::WriteAll(file_.get(), content, path_);
  if (written) {
    size_ += static_cast<off_t>(content.size());
  } else if (ftruncate(file_.get(), size_) != 0) {
    return Fail("{}; its end is damaged", written.error().message);
  }
  return written;
}

Result<os::Fd> PerfFile::OpenForReading() const {
  return os::Open(os::PathOfFd(file_.get()), O_RDONLY | O_NONBLOCK);
}

}  // namespace hotwick::recorder
