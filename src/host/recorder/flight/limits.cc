#include "host/recorder/flight/limits.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "host/os/process.h"
#include "host/os/target_root.h"
#include "host/recorder/cgroups.h"
#include "host/recorder/crashes/memory_cgroup.h"

namespace hotwick::recorder {
namespace {

constexpr size_t kMostConfigBytes = 1 << 20;

std::string ReadRuntimeConfig(pid_t pid, const std::vector<std::string>& command) {
  const auto root = os::TargetRoot::Of(pid);
  if (!root) return {};
  std::error_code failure;
  std::filesystem::path program = root->OwnPath(os::ExecutablePath(pid));
  if (program.filename() == "dotnet") {
    const auto assembly = std::ranges::find_if(
        command, [](const std::string& word) { return word.ends_with(".dll"); });
    if (assembly == command.end()) return {};
    program =
        root->OwnPath(std::filesystem::read_symlink(fmt::format("/proc/{}/cwd", pid), failure));
    (program /= *assembly).replace_extension();
  }
  const auto text = root->ReadFile(program.string() + ".runtimeconfig.json", kMostConfigBytes);
  return text ? *text : "";
}

}  // namespace

MemoryLimit FindMemoryLimit(pid_t pid) {
  const uint64_t machine = ReadNumber("/proc/meminfo", "MemTotal:").value_or(0) * 1024;
  const uint64_t cgroup = MemoryCgroup::Find(pid).limit_bytes().value_or(UINT64_MAX);
  return {std::min(machine, cgroup), cgroup < machine};
}

uint64_t DotnetHeapLimit(const std::map<std::string, std::string>& environment,
                         std::string_view config, MemoryLimit memory) {
  const auto json = nlohmann::json::parse(config, nullptr, false, true);
  const auto setting = [&](const std::string& name) -> uint64_t {
    for (const char* prefix : {"DOTNET_GC", "COMPlus_GC"}) {
      const auto variable = environment.find(prefix + name);
      if (variable != environment.end())
        return std::strtoull(variable->second.c_str(), nullptr, 16);
    }
    const nlohmann::json::json_pointer place("/runtimeOptions/configProperties/System.GC." + name);
    if (!json.contains(place)) return 0;
    const nlohmann::json& value = json[place];
    if (value.is_string()) return std::strtoull(value.get<std::string>().c_str(), nullptr, 0);
    return value.is_number_unsigned() ? value.get<uint64_t>() : 0;
  };
  const auto sum = [&](const std::string& unit) {
    const uint64_t parts = setting("HeapHardLimitSOH" + unit) + setting("HeapHardLimitLOH" + unit) +
                           setting("HeapHardLimitPOH" + unit);
    return parts != 0 ? parts : setting("HeapHardLimit" + unit);
  };
  if (const uint64_t bytes = sum(""); bytes != 0) return bytes;
  if (const uint64_t percent = sum("Percent"); percent != 0 && percent < 100) {
    return memory.bytes / 100 * percent;
  }
  return memory.of_cgroup ? memory.bytes / 4 * 3 : memory.bytes;
}

uint64_t FindDotnetHeapLimit(pid_t pid, const std::vector<std::string>& command) {
  const auto environment = os::ReadEnvironment(pid);
  if (!environment) return 0;
  return DotnetHeapLimit(*environment, ReadRuntimeConfig(pid, command), FindMemoryLimit(pid));
}

}  // namespace hotwick::recorder
