#include "host/os/process.h"

#include <dirent.h>

#include <filesystem>
#include <memory>
#include <string_view>

#include "host/os/file.h"
#include "host/os/scanning.h"

namespace hotwick::os {
namespace {

Result<std::string> ReadProcFile(pid_t pid, std::string_view name) {
  return ReadFile(fmt::format("/proc/{}/{}", pid, name));
}

Result<std::vector<std::string>> ReadNulSeparated(pid_t pid, std::string_view name) {
  const auto content = ReadProcFile(pid, name);
  if (!content) return content.error();
  std::vector<std::string> items;
  // A process can fill megabytes there with NULs, each of which would cost a string.
  constexpr size_t kMaxItems = 1 << 17;
  for (std::string_view rest = *content; !rest.empty() && items.size() < kMaxItems;) {
    items.emplace_back(TakeUntil(rest, '\0'));
  }
  return items;
}

std::vector<pid_t> ListNumberedEntries(const std::string& path) {
  std::vector<pid_t> ids;
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(path.c_str()), closedir);
  if (!folder) return ids;
  while (const dirent* entry = readdir(folder.get())) {
    if (const auto id = LeadingNumber<pid_t>(entry->d_name); id > 0) ids.push_back(id);
  }
  return ids;
}

// The Uid and Gid lines give the real id first, and the effective one second.
uint32_t EffectiveId(std::string_view ids) {
  TakeUntil(ids, '\t');
  return LeadingNumber<uint32_t>(ids);
}

}  // namespace

Result<TaskStatus> ReadTaskStatus(pid_t task) {
  const auto content = ReadProcFile(task, "status");
  if (!content) return content.error();
  TaskStatus status;
  status.own_id = task;
  for (std::string_view rest = *content; !rest.empty();) {
    std::string_view value = TakeUntil(rest, '\n');
    const std::string_view key = TakeUntil(value, '\t');
    if (key == "Name:") status.name = value;
    if (key == "State:" && !value.empty()) status.state = value.front();
    if (key == "Tgid:") status.process_id = LeadingNumber<pid_t>(value);
    if (key == "PPid:") status.parent_id = LeadingNumber<pid_t>(value);
    if (key == "NSpid:") status.own_id = LeadingNumber<pid_t>(value.substr(value.rfind('\t') + 1));
    if (key == "Uid:") status.uid = EffectiveId(value);
    if (key == "Gid:") status.gid = EffectiveId(value);
    if (key == "SigCgt:") status.caught_signals = LeadingNumber<uint64_t>(value, 16);
    if (key == "SigBlk:") status.blocked_signals = LeadingNumber<uint64_t>(value, 16);
    if (key == "SigPnd:") status.pending_signals = LeadingNumber<uint64_t>(value, 16);
    if (key.ends_with("_ctxt_switches:")) status.context_switches += LeadingNumber<uint64_t>(value);
  }
  return status;
}

Result<std::vector<Mapping>> ReadMappings(pid_t pid) {
  const auto content = ReadProcFile(pid, "maps");
  if (!content) return content.error();
  constexpr std::string_view kDeleted = " (deleted)";
  std::vector<Mapping> mappings;
  for (std::string_view rest = *content; !rest.empty();) {
    std::string_view line = TakeUntil(rest, '\n');
    Mapping& mapping = mappings.emplace_back();
    mapping.start = LeadingNumber<uint64_t>(TakeUntil(line, '-'), 16);
    mapping.end = LeadingNumber<uint64_t>(TakeUntil(line, ' '), 16);
    mapping.executable = TakeUntil(line, ' ').find('x') != std::string_view::npos;
    mapping.file_offset = LeadingNumber<uint64_t>(TakeUntil(line, ' '), 16);
    TakeUntil(line, ' ');  // Device.
    TakeUntil(line, ' ');  // Inode.
    line.remove_prefix(std::min(line.size(), line.find_first_not_of(' ')));
    mapping.deleted = line.ends_with(kDeleted);
    if (mapping.deleted) line.remove_suffix(kDeleted.size());
    mapping.path = line;
  }
  return mappings;
}

Result<std::vector<std::string>> ReadCommandLine(pid_t pid) {
  return ReadNulSeparated(pid, "cmdline");
}

Result<std::map<std::string, std::string>> ReadEnvironment(pid_t pid) {
  const auto entries = ReadNulSeparated(pid, "environ");
  if (!entries) return entries.error();
  std::map<std::string, std::string> environment;
  for (std::string_view entry : *entries) {
    const std::string_view name = TakeUntil(entry, '=');
    environment.emplace(name, entry);
  }
  return environment;
}

Result<std::string> ReadThreadName(pid_t pid, pid_t tid) {
  auto name = ReadFile(fmt::format("/proc/{}/task/{}/comm", pid, tid));
  if (name && name->ends_with('\n')) name->pop_back();
  return name;
}

std::vector<pid_t> ListProcesses() { return ListNumberedEntries("/proc"); }

std::vector<pid_t> ListThreads(pid_t pid) {
  return ListNumberedEntries(fmt::format("/proc/{}/task", pid));
}

std::optional<int> FindDescriptor(pid_t pid,
                                  const std::function<bool(const std::string& link)>& wanted) {
  namespace fs = std::filesystem;
  std::error_code failure;
  for (fs::directory_iterator entry(fmt::format("/proc/{}/fd", pid), failure), end;
       !failure && entry != end; entry.increment(failure)) {
    std::error_code closed;
    const std::string link = fs::read_symlink(entry->path(), closed);
    if (!closed && wanted(link)) return LeadingNumber<int>(entry->path().filename().string());
  }
  return std::nullopt;
}

std::string PathInside(pid_t pid, const std::string& path) {
  return fmt::format("/proc/{}/root{}", pid, path);
}

}  // namespace hotwick::os
