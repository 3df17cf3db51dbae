#pragma once

// Reading the kernel's files about control groups.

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

// Empty if it cannot be read.
std::string TextOf(const std::string& path);

// From the first line that starts with `key`.
std::optional<uint64_t> NumberIn(const std::string& text, std::string_view key = {});
std::optional<uint64_t> ReadNumber(const std::string& path, std::string_view key = {});

}  // namespace hotwick::recorder
