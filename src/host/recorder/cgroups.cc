#include "host/recorder/cgroups.h"

#include <fmt/core.h>

#include <charconv>
#include <filesystem>
#include <sstream>

#include "host/os/machine.h"

namespace hotwick::recorder {

std::vector<Cgroup> ListCgroups(const std::string& file, std::string_view controller) {
  std::vector<Cgroup> groups;
  const std::string item = fmt::format(",{},", controller);
  std::istringstream lines(os::TextOf(file));
  for (std::string id, controllers, path; std::getline(lines, id, ':') &&
                                          std::getline(lines, controllers, ':') &&
                                          std::getline(lines, path);) {
    if (controllers.empty() || fmt::format(",{},", controllers).find(item) != std::string::npos) {
      groups.push_back({controllers.empty(), path});
    }
  }
  return groups;
}

std::vector<std::string> FoldersUpFrom(const std::string& mount, std::string path) {
  if (path == "/") path.clear();
  std::vector<std::string> folders;
  for (;; path.resize(path.rfind('/'))) {
    folders.push_back(mount + path);
    if (path.find('/') == std::string::npos) return folders;
  }
}

std::vector<CgroupLineage> ReachCgroups(pid_t pid, std::string_view controller,
                                        const std::string& root) {
  const std::vector<Cgroup> groups =
      ListCgroups(fmt::format("{}/proc/{}/cgroup", root, pid), controller);
  const bool ours = groups == ListCgroups(root + "/proc/self/cgroup", controller);
  std::vector<CgroupLineage> lineages;
  for (const auto& [version_2, path] : groups) {
    std::string mount = root + "/sys/fs/cgroup";
    if (!version_2) mount.append("/").append(controller);
    // In a container only the top of the path may be there, and that is our own group.
    std::error_code failure;
    if (path.starts_with("/..") || !(ours || std::filesystem::exists(mount + path, failure)))
      continue;
    lineages.push_back({version_2, FoldersUpFrom(mount, path)});
  }
  return lineages;
}

std::optional<uint64_t> ReadNumber(const std::string& path, std::string_view key) {
  return NumberIn(os::TextOf(path), key);
}

std::optional<uint64_t> NumberIn(const std::string& text, std::string_view key) {
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with(key)) continue;
    line.erase(0, line.find_first_not_of(' ', key.size()));
    uint64_t number = 0;
    if (std::from_chars(line.data(), line.data() + line.size(), number).ec != std::errc()) break;
    return number;
  }
  return std::nullopt;
}

}  // namespace hotwick::recorder
