#pragma once

// Reading the kernel's files about control groups.

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hotwick::recorder {

struct Cgroup {
  bool version_2 = false;
  std::string path;  // Below the mount.

  bool operator==(const Cgroup&) const = default;
};

// Those in `file`, a /proc/PID/cgroup, that may have the controller.
std::vector<Cgroup> ListCgroups(const std::string& file, std::string_view controller);

// The folders of a group below `mount`, and then of each of its ancestors.
std::vector<std::string> FoldersUpFrom(const std::string& mount, std::string path);

struct CgroupLineage {
  bool version_2 = false;
  std::vector<std::string> folders;  // As from FoldersUpFrom.
};
// Those groups of `pid` that may have the controller, and that we can reach below `root`.
std::vector<CgroupLineage> ReachCgroups(pid_t pid, std::string_view controller,
                                        const std::string& root);

// From the first line that starts with `key`.
std::optional<uint64_t> NumberIn(const std::string& text, std::string_view key = {});
std::optional<uint64_t> ReadNumber(const std::string& path, std::string_view key = {});

}  // namespace hotwick::recorder
