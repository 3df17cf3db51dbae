#include "host/os/target_root.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <string_view>
#include <vector>

#include "host/os/paths.h"

namespace hotwick::os {
namespace {

constexpr int kMaxLinks = 40;  // The kernel's own limit.
constexpr size_t kMaxDepth = 128;

// Empty if `name` is no symbolic link.
std::string ReadLink(int folder, const std::string& name) {
  std::array<char, PATH_MAX> text;
  const ssize_t size = readlinkat(folder, name.c_str(), text.data(), text.size());
  return size > 0 ? std::string(text.data(), size) : std::string();
}

Error CannotOpen(const std::string& path, int error_number) {
  errno = error_number;
  return FailErrno("cannot open {}", path);
}

// The kernel is only ever given one name, and follows no link. ".." returns to a folder that we
// already hold, so moving a folder during the walk does not lead out either.
Result<Fd> LocateByHand(int root, const std::string& path) {
  std::vector<Fd> trail;
  std::string rest = path;
  for (int links = 0; !rest.empty();) {
    const std::string name = rest.substr(0, rest.find('/'));
    rest.erase(0, name.size() + 1);
    if (name == ".." && !trail.empty()) trail.pop_back();
    if (name.empty() || name == "." || name == "..") continue;
    const int folder = trail.empty() ? root : trail.back().get();
    Fd entry(openat(folder, name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
    if (!entry) return CannotOpen(path, errno);
    const std::string link = ReadLink(entry.get(), "");
    if (link.empty()) {
      if (trail.size() == kMaxDepth) return CannotOpen(path, ENAMETOOLONG);
      trail.push_back(std::move(entry));
      continue;
    }
    if (++links > kMaxLinks) return CannotOpen(path, ELOOP);
    if (link.front() == '/') trail.clear();
    rest.insert(0, link + '/');
  }
  if (trail.empty()) return CannotOpen(path, EISDIR);
  return std::move(trail.back());
}

Result<Fd> LocateByKernel(int root, const std::string& path) {
  open_how how{.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
  Fd fd(static_cast<int>(syscall(SYS_openat2, root, path.c_str(), &how, sizeof(how))));
  if (fd) return fd;
  // EAGAIN: something was renamed or mounted meanwhile, anywhere on the machine.
  if (errno == ENOSYS || errno == EPERM || errno == EAGAIN) return LocateByHand(root, path);
  return CannotOpen(path, errno);
}

// Their files pass for regular ones, yet a read may block or consume something (/proc/kmsg).
bool IsKernelInterface(int fd) {
  struct statfs system {};
  if (fstatfs(fd, &system) != 0) return true;
  return system.f_type == PROC_SUPER_MAGIC || system.f_type == SYSFS_MAGIC ||
         system.f_type == DEBUGFS_MAGIC || system.f_type == TRACEFS_MAGIC;
}

// `located` is an O_PATH descriptor: it pins the file, so what we check is what we open.
Result<RegularFile> OpenIfRegular(const Result<Fd>& located, const std::string& path) {
  if (!located) return located.error();
  RegularFile file;
  if (fstat(located->get(), &file.status) != 0) return CannotOpen(path, errno);
  if (!S_ISREG(file.status.st_mode) || IsKernelInterface(located->get())) {
    return Fail("{} is not a regular file", path);
  }
  // Without O_NONBLOCK, whoever holds a lease on the file could make us wait.
  auto fd = Open(PathOfFd(located->get()), O_RDONLY | O_NONBLOCK);
  if (!fd) return CannotOpen(path, fd.error().error_number);
  file.fd = std::move(*fd);
  return file;
}

Result<RegularFile> OpenProcLink(const std::string& link) {
  return OpenIfRegular(Open(link, O_PATH), link);
}

}  // namespace

Result<TargetRoot> TargetRoot::Of(pid_t pid) {
  // Only root can act as another.
  auto reader = geteuid() == 0 ? Credentials::Of(pid) : Credentials{};
  return reader ? Of(pid, std::move(*reader)) : reader.error();
}

Result<TargetRoot> TargetRoot::Of(pid_t pid, Credentials reader) {
  auto root = At(fmt::format("/proc/{}/root", pid));
  if (root) root->reader_ = std::move(reader);
  return root;
}

Result<TargetRoot> TargetRoot::At(const std::string& folder, Resolver resolver) {
  auto fd = Open(folder, O_PATH | O_DIRECTORY);
  if (!fd) return fd.error();
  return TargetRoot(std::move(*fd), resolver);
}

Result<Fd> TargetRoot::Locate(const std::string& path) const {
  if (path.size() >= PATH_MAX) return CannotOpen(path.substr(0, NAME_MAX), ENAMETOOLONG);
  if (path.find('\0') != std::string::npos) return CannotOpen(path, EINVAL);
  const auto locate = resolver_ == Resolver::kKernel ? LocateByKernel : LocateByHand;
  return locate(folder_.get(), path);
}

Result<RegularFile> TargetRoot::OpenFile(const std::string& path) const {
  std::optional<ActingAs> acting;
  if (reader_) acting.emplace(*reader_);
  return OpenIfRegular(Locate(path), path);
}

Result<std::string> TargetRoot::ReadFile(const std::string& path, size_t limit) const {
  const auto file = OpenFile(path);
  if (!file) return file.error();
  const auto size = static_cast<size_t>(file->status.st_size);
  if (size > limit) return Fail("{} is larger than {} bytes", path, limit);
  std::string content(size, '\0');
  const ssize_t count = pread(file->fd.get(), content.data(), size, 0);
  if (count < 0) return FailErrno("cannot read {}", path);
  content.resize(count);
  return content;
}

std::string TargetRoot::OwnPath(const std::string& mapped_path) const {
  const std::string root = ReadLink(AT_FDCWD, PathOfFd(folder_.get()));
  return mapped_path.starts_with(root + '/') ? mapped_path.substr(root.size()) : mapped_path;
}

std::string ExecutablePath(pid_t pid) {
  constexpr std::string_view kDeleted = " (deleted)";
  std::string path = ReadLink(AT_FDCWD, fmt::format("/proc/{}/exe", pid));
  if (path.ends_with(kDeleted)) path.resize(path.size() - kDeleted.size());
  return path;
}

Result<RegularFile> OpenExecutable(pid_t pid) {
  return OpenProcLink(fmt::format("/proc/{}/exe", pid));
}

Result<RegularFile> OpenMappedFile(pid_t pid, const Mapping& mapping) {
  auto file =
      OpenProcLink(fmt::format("/proc/{}/map_files/{:x}-{:x}", pid, mapping.start, mapping.end));
  if (file) return file;
  if (ExecutablePath(pid) == mapping.path) return OpenExecutable(pid);
  if (mapping.deleted) return CannotOpen(mapping.path, ENOENT);
  const auto root = TargetRoot::Of(pid);
  if (!root) return root.error();
  return root->OpenFile(root->OwnPath(mapping.path));
}

}  // namespace hotwick::os
