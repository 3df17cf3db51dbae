#include "host/recorder/output_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/os/machine.h"
#include "host/os/paths.h"
#include "host/os/planted_file.h"

namespace hotwick::recorder {

Result<OutputFile> OutputFile::Reserve(const std::string& path) {
  const auto followed = os::FollowUnlessPlanted(path);
  if (!followed) return followed.error();
  // A recording holds command lines and values, so only its owner may read it.
  auto fd = followed->exists ? os::Open(path, O_WRONLY)
                             : os::Open(followed->path, O_WRONLY | O_CREAT | O_EXCL, 0600);
  const bool created = !followed->exists && followed->path == path;
  if (!fd) {
    return Fail("cannot write {}: {}; choose another place with -o", path,
                std::generic_category().message(fd.error().error_number));
  }
  if (os::IsRegular(fd->get()) && flock(fd->get(), LOCK_EX | LOCK_NB) != 0 &&
      errno == EWOULDBLOCK) {
    return Fail("another hotwick is writing {}; choose another file with -o", path);
  }
  return OutputFile(std::move(*fd), path, created);
}

OutputFile::~OutputFile() {
  if (fd_ && created_) unlink(path_.c_str());
}

os::Fd OutputFile::Take() {
  if (!os::IsRegular(fd_.get())) return std::move(fd_);
  // Without its descriptor the writer's first flush fails, and says so.
  if (ftruncate(fd_.get(), 0) != 0) return {};
  fchmod(fd_.get(), 0600);
  taken_ = os::Fd(fcntl(fd_.get(), F_DUPFD_CLOEXEC, 0));
  return std::move(fd_);
}

Status OutputFile::RestoreIfDeleted() {
  const os::Fd taken = std::exchange(taken_, {});
  struct stat status = {};
  if (!taken || fstat(taken.get(), &status) != 0 || status.st_nlink != 0) return {};
  // A file in memory never had a link.
  const std::string own_path = os::PathOfFd(taken.get());
  if (struct stat named = {}; stat(path_.c_str(), &named) == 0 && named.st_dev == status.st_dev &&
                              named.st_ino == status.st_ino) {
    return {};
  }
  const os::Fd source(open(own_path.c_str(), O_RDONLY | O_CLOEXEC));
  const os::Fd copy(source ? open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)
                           : -1);
  ssize_t copied = copy ? 1 : -1;
  while (copied > 0) copied = sendfile(copy.get(), source.get(), nullptr, size_t{1} << 30);
  if (copied == 0) return {};
  return FailErrno("{} was deleted during the recording, and cannot be written again", path_);
}

}  // namespace hotwick::recorder
