#pragma once

#include <sys/stat.h>
#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "host/os/acting_as.h"
#include "host/os/file.h"
#include "host/os/process.h"
#include "host/os/result.h"

namespace hotwick::os {

// A file that is open for reading, and is no device, FIFO, socket or kernel interface.
struct RegularFile {
  Fd fd;
  struct stat status {};  // When it was opened.
};

// A process's file system. We may be root and the process hostile, so no symbolic link and no ".."
// leads out of it, and nothing is opened that could block or act on being opened or that its user
// may not read. It stays usable after the process has ended.
class TargetRoot {
 public:
  enum class Resolver : uint8_t {
    kKernel,  // openat2; by hand before Linux 5.6, and where seccomp forbids the call.
    kByHand,
  };

  static Result<TargetRoot> Of(pid_t pid);
  static Result<TargetRoot> Of(pid_t pid, Credentials reader);
  // With our own rights.
  static Result<TargetRoot> At(const std::string& folder, Resolver resolver = Resolver::kKernel);

  // Paths are as the process names them.
  Result<Fd> Locate(const std::string& path) const;  // An O_PATH descriptor, of a folder too.
  Result<RegularFile> OpenFile(const std::string& path) const;
  Result<std::string> ReadFile(const std::string& path, size_t limit) const;

  // The process's own name for a path in its /proc/PID/maps. The two differ in a chroot.
  std::string OwnPath(const std::string& mapped_path) const;

 private:
  TargetRoot(Fd folder, Resolver resolver) : folder_(std::move(folder)), resolver_(resolver) {}

  Fd folder_;
  Resolver resolver_;
  std::optional<Credentials> reader_;
};

// The process's executable, named as in its /proc/PID/maps. Empty if we may not know.
std::string ExecutablePath(pid_t pid);

// The very file that the process runs, even if it has been deleted or replaced.
Result<RegularFile> OpenExecutable(pid_t pid);

// The very file behind a mapping. Only root can reach a deleted one, unless it is the executable.
Result<RegularFile> OpenMappedFile(pid_t pid, const Mapping& mapping);

}  // namespace hotwick::os
