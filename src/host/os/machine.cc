#include "host/os/machine.h"

#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/utsname.h>

#include "host/os/file.h"

namespace hotwick::os {

std::string HostName() {
  utsname system{};
  uname(&system);
  return system.nodename;
}

std::string TextOf(const std::string& path) {
  auto text = ReadFile(path);
  return text ? std::move(*text) : std::string();
}

bool IsRegular(int fd) {
  struct stat status = {};
  return fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
}

bool AllowsCode(const std::string& path) {
  struct statvfs mount = {};
  return statvfs(path.c_str(), &mount) != 0 || (mount.f_flag & ST_NOEXEC) == 0;
}

}  // namespace hotwick::os
