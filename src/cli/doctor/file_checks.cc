#include "cli/doctor/file_checks.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <span>

#include "host/attach/target_version.h"
#include "host/os/target_root.h"
#include "host/recorder/jobs/background.h"
#include "host/symbols/assembly_file.h"
#include "host/symbols/module_files.h"
#include "wire/give_way.h"

namespace hotwick::cli::doctor {
namespace {

namespace fs = std::filesystem;
using attach::RuntimeKind;
using attach::Target;
using enum Check::State;

constexpr size_t kMostFiles = 4096;
constexpr size_t kMostNamed = 5;
constexpr size_t kMostNameBytes = size_t{16} << 20;
constexpr size_t kMostPdbBytes = size_t{256} << 20;

using Paths = std::vector<fs::path>;

struct Survey {
  Paths agents;
  Paths stripped;
  Paths without_pdb;
  size_t libraries = 0;
  size_t assemblies = 0;
  bool is_recorded = false;
  bool has_daemon = false;
  bool is_cut = false;
};

std::string ListNames(const Paths& paths) {
  std::vector<std::string> names;
  for (const fs::path& path : std::span(paths).first(std::min(paths.size(), kMostNamed))) {
    names.push_back(path.filename());
  }
  const size_t rest = paths.size() - names.size();
  return fmt::format("{}{}", fmt::join(names, ", "),
                     rest == 0 ? "" : fmt::format(" and {} more", rest));
}

// By the entry point that the runtime looks for, so that no list of products is needed.
bool IsAgent(const Target& target, const fs::path& path, const os::ElfFile& library) {
  if (path == target.runtime_file || path.filename() == "libhotwick.so") return false;
  const std::string_view names = library.Section(".dynstr", kMostNameBytes);
  const auto has = [&](std::string name) {
    return names.find(name += '\0') != std::string_view::npos;
  };
  if (target.runtime == RuntimeKind::kHotSpot) return has("Agent_OnLoad") || has("Agent_OnAttach");
  return has("DllGetClassObject") && !path.filename().string().starts_with("libmscor");
}

// Without it, the search for a file's symbols would read all of the process's mappings again.
std::string BuildIdOf(pid_t pid, const os::Mapping& mapping) {
  auto file = os::OpenMappedFile(pid, mapping);
  const auto library = file ? os::ElfFile::From(std::move(*file)) : std::nullopt;
  return library ? library->BuildId() : "";
}

bool IsOfFramework(const std::string& name) {
  return name.starts_with("System.") || name.starts_with("Microsoft.") || name == "mscorlib.dll" ||
         name == "netstandard.dll" || name.ends_with(".resources.dll");
}

Survey TakeSurvey(const Target& target, const os::TargetRoot& root,
                  const std::vector<os::Mapping>& mappings) {
  Survey survey;
  std::set<std::string> seen;
  size_t pdb_budget = kMostPdbBytes;
  for (const os::Mapping& mapping : mappings) {
    survey.is_recorded |= mapping.path == "/memfd:hotwick-ring";
    survey.has_daemon |= mapping.path == std::string("/memfd:") + wire::kYieldingRingName;
    const bool is_assembly = mapping.path.ends_with(".dll");
    if (!mapping.path.starts_with('/') || mapping.path.starts_with("/memfd:") ||
        (!mapping.executable && !is_assembly) || !seen.insert(mapping.path).second) {
      continue;
    }
    survey.is_cut = seen.size() > kMostFiles;
    if (survey.is_cut) continue;
    const fs::path path = root.OwnPath(mapping.path);
    if (is_assembly) {
      if (IsOfFramework(path.filename())) continue;
      ++survey.assemblies;
      if (!symbols::FindPdb(root, path, "", pdb_budget)) survey.without_pdb.push_back(path);
      continue;
    }
    const auto files =
        symbols::FindModuleFiles(root, {target.pid, path, BuildIdOf(target.pid, mapping)});
    ++survey.libraries;
    if (files.empty() || !files.front().HasSection(".symtab")) survey.stripped.push_back(path);
    if (!files.empty() && IsAgent(target, path, files.back())) survey.agents.push_back(path);
  }
  // Those that most stacks pass through come first.
  std::stable_partition(survey.stripped.begin(), survey.stripped.end(), [&](const fs::path& path) {
    return path == target.runtime_file || path.filename() == "libc.so.6";
  });
  return survey;
}

Check CheckRecording(const Target& target, const Survey& survey) {
  if (survey.has_daemon) return {"recording", kOk, "the daemon is recording it, and will give way"};
  if (!survey.is_recorded) return {"recording", kOk, "no other hotwick is recording it"};
  const auto tickets = recorder::ListBackground();
  const bool is_ours =
      tickets && std::ranges::any_of(*tickets, [&](const auto& ticket) {
        return ticket.target == target.pid && ticket.state == recorder::Ticket::State::kRecording;
      });
  return {"recording", kBroken,
          "hotwick is recording it already, and takes one at a time; end that",
          is_ours ? fmt::format("hotwick stop --pid {}", target.pid) : ""};
}

Check CheckProfilers(const Target& target, const Survey& survey) {
  if (survey.agents.empty()) return {"profilers", kOk, "no other profiler or agent is loaded"};
  const std::string loaded = "it has loaded " + ListNames(survey.agents);
  if (target.runtime == RuntimeKind::kHotSpot) {
    return {"profilers", kOk, loaded + "; hotwick works beside other agents, and shows their cost"};
  }
  return {"profilers", kLimited,
          loaded +
              "; recording works, but probes are refused if that holds the main profiler slot, as "
              "one in CORECLR_PROFILER does; to probe, restart it without"};
}

// Made of our own words alone. Packages are for the process's file system, so only where that is
// ours too.
std::string InstallCommand(const Target& target, const Survey& survey) {
  std::error_code failure;
  if (!fs::equivalent("/", os::PathInside(target.pid, "/"), failure) ||
      !fs::exists("/etc/debian_version", failure)) {
    return {};
  }
  const int version = attach::MajorVersion(target.runtime, target.runtime_version);
  std::string packages;
  for (const fs::path& path : survey.stripped) {
    if (path.filename() == "libc.so.6") packages += " libc6-dbg";
    if (path == target.runtime_file &&
        path.string().starts_with(fmt::format("/usr/lib/jvm/java-{}-openjdk", version))) {
      packages += fmt::format(" openjdk-{}-dbg", version);
    }
  }
  return packages.empty() ? "" : "sudo apt-get install" + packages;
}

Check CheckSymbols(const Target& target, const Survey& survey) {
  const std::string cut =
      survey.is_cut ? fmt::format("; only its first {} files were read", kMostFiles) : "";
  if (survey.stripped.empty()) {
    return {"symbols", kOk,
            fmt::format("all of its {} native files have symbols{}", survey.libraries, cut)};
  }
  return {"symbols", kLimited,
          fmt::format("{} of its {} native files lack symbols, so their private functions will "
                      "show as offsets: {}; put debug files beside them, or below its "
                      "/usr/lib/debug{}",
                      survey.stripped.size(), survey.libraries, ListNames(survey.stripped), cut),
          InstallCommand(target, survey)};
}

Check CheckLines(const Survey& survey) {
  if (survey.without_pdb.empty()) return {"lines", kOk, "each of its own assemblies has a PDB"};
  return {"lines", kLimited,
          fmt::format("there will be no source lines for {}; deploy each one's portable PDB beside "
                      "it, or build with <DebugType>embedded</DebugType>",
                      ListNames(survey.without_pdb))};
}

}  // namespace

Checks CheckLoadedFiles(const Target& target) {
  const auto root = os::TargetRoot::Of(target.pid);
  const auto mappings = root ? os::ReadMappings(target.pid) : root.error();
  if (!mappings) return {{"symbols", kBroken, mappings.error().message}};
  const Survey survey = TakeSurvey(target, *root, *mappings);
  Checks checks{CheckRecording(target, survey), CheckProfilers(target, survey),
                CheckSymbols(target, survey)};
  if (survey.assemblies != 0) checks.push_back(CheckLines(survey));
  return checks;
}

}  // namespace hotwick::cli::doctor
