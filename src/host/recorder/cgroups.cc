#include "host/recorder/cgroups.h"

#include <charconv>
#include <sstream>

#include "host/os/file.h"

namespace hotwick::recorder {

std::vector<Cgroup> ListCgroups(const std::string& file, std::string_view controller) {
  std::vector<Cgroup> groups;
  const std::string item = fmt::format(",{},", controller);
  std::istringstream lines(TextOf(file));
  for (std::string id, controllers, path; std::getline(lines, id, ':') &&
                                          std::getline(lines, controllers, ':') &&
                                          std::getline(lines, path);) {
    if (controllers.empty() || fmt::format(",{},", controllers).find(item) != std::string::npos) {
      groups.push_back({controllers.empty(), path});
    }
  }
  return groups;
}

std::string TextOf(const std::string& path) {
  auto text = os::ReadFile(path);
  return text ? std::move(*text) : std::string();
}

std::optional<uint64_t> ReadNumber(const std::string& path, std::string_view key) {
  return NumberIn(TextOf(path), key);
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
