#include "host/export/output.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "host/os/paths.h"
#include "host/os/planted_file.h"
#include "host/os/progress.h"

namespace hotwick::exports {
namespace {

constexpr size_t kBufferSize = size_t{256} << 10;
// An export holds what its recording does, such as the values of arguments.
constexpr mode_t kMode = 0600;

// The new name beside `destination` that `create` made, or none, with errno set.
template <typename Create>
std::string ClaimName(const std::string& destination, const Create& create) {
  for (int attempt = 0;; ++attempt) {
    std::string name =
        fmt::format("{}.hotwick-{}-{}.part", os::FolderOf(destination), getpid(), attempt);
    if (create(name.c_str())) return name;
    if (errno != EEXIST) return {};
  }
}

bool IsStdout(const struct stat& file) {
  struct stat out {};
  return fstat(STDOUT_FILENO, &out) == 0 && out.st_dev == file.st_dev && out.st_ino == file.st_ino;
}

}  // namespace

Result<Output> Output::Stdout() {
  os::Fd file(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
  if (!file) return FailErrno("cannot write to stdout");
  return Output(std::move(file), "to stdout");
}

Result<Output> Output::Open(const std::string& path) {
  struct stat existing {};
  if (stat(path.c_str(), &existing) != 0) {
    if (errno != ENOENT) return FailErrno("cannot write {}", path);
    return Replace(path);
  }
  // /dev/stdout may stand for a regular file that the shell has opened, perhaps to append.
  if (IsStdout(existing)) return Stdout();
  const auto followed = os::FollowUnlessPlanted(path);
  if (!followed) return followed.error();
  if (!followed->exists) return Replace(path);
  // Opening proves that we may write, which a rename would not ask.
  os::Fd file(open(path.c_str(), O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC));
  if (!file) return FailErrno("cannot write {}", path);
  const bool inherited = path.starts_with("/dev/fd/") || path == "/dev/stderr";
  if (!S_ISREG(existing.st_mode) || inherited) return Output(std::move(file), path);
  Result<Output> output = Replace(path);
  if (output && fchmod(output->file_.get(), existing.st_mode & ACCESSPERMS) != 0) {
    return FailErrno("cannot write {}", path);
  }
  return output;
}

Result<Output> Output::Replace(const std::string& path) {
  const auto followed = os::FollowUnlessPlanted(path);
  if (!followed) return followed.error();
  const std::string& destination = followed->path;
  // Where the file system allows it, the file has no name yet, and a kill leaves nothing behind.
  const std::string folder = os::FolderOf(destination) + ".";
  Output output(os::Fd(open(folder.c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, kMode)), path);
  output.destination_ = destination;
  if (output.file_) return output;
  output.temporary_ = ClaimName(destination, [&](const char* name) {
    output.file_ = os::Fd(open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, kMode));
    return static_cast<bool>(output.file_);
  });
  if (!output.file_) return FailErrno("cannot write {}", path);
  return output;
}

Output::~Output() {
  if (file_ && !temporary_.empty()) unlink(temporary_.c_str());
}

void Output::Append(std::string_view bytes) {
  buffer_ += bytes;
  if (file_ && buffer_.size() >= kBufferSize) Drain();
}

void Output::Drain() {
  if (status_) status_ = os::WriteAll(file_.get(), buffer_, name_);
  os::AddProgress(buffer_.size());
  buffer_.clear();
}

Status Output::Finish() {
  Drain();
  if (!status_ || destination_.empty()) return status_;
  if (temporary_.empty()) {
    const std::string self = os::PathOfFd(file_.get());
    temporary_ = ClaimName(destination_, [&](const char* name) {
      return linkat(AT_FDCWD, self.c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
    });
    if (temporary_.empty()) return FailErrno("cannot write {}", name_);
  }
  // Some file systems tell of a full disk only when a descriptor is closed.
  if (close(dup(file_.get())) != 0 || std::rename(temporary_.c_str(), destination_.c_str()) != 0) {
    return FailErrno("cannot write {}", name_);
  }
  temporary_.clear();
  return {};
}

bool Output::IsRegularFile() const {
  struct stat status {};
  return fstat(file_.get(), &status) == 0 && S_ISREG(status.st_mode);
}

bool Output::IsTerminal() const { return isatty(file_.get()) != 0; }

}  // namespace hotwick::exports
