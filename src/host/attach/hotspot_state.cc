#include "host/attach/hotspot_state.h"

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <optional>
#include <sstream>

#include "base/perf_data.h"
#include "host/attach/hotspot_options.h"
#include "host/attach/target_version.h"
#include "host/os/elf_file.h"
#include "host/os/file.h"
#include "host/os/process.h"
#include "host/os/target_root.h"
#include "host/os/text.h"

namespace hotwick::attach {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxFileBytes = size_t{4} << 20;

// What the JVM says of itself. It keeps no such file under -XX:-UsePerfData.
struct Counters {
  bool started;
  bool attach_disabled;
};

std::optional<Counters> ReadCounters(const Target& target) {
  constexpr size_t kAccessibleField = 7;  // Set as the JVM's start ends.
  const auto mappings = os::ReadMappings(target.pid);
  const auto root = os::TargetRoot::Of(target.pid);
  if (!mappings || !root) return std::nullopt;
  for (const os::Mapping& mapping : *mappings) {
    // A monitoring tool also maps the files of other JVMs.
    if (mapping.deleted || mapping.path.find("/hsperfdata_") == std::string::npos ||
        !mapping.path.ends_with(fmt::format("/{}", target.status.own_id))) {
      continue;
    }
    const auto data = root->ReadFile(root->OwnPath(mapping.path), kMaxFileBytes);
    if (!data || data->size() <= kAccessibleField) continue;
    if ((*data)[kAccessibleField] == 0) return Counters{};
    const std::string_view capabilities = base::FindPerfData(*data, "sun.rt.jvmCapabilities");
    if (!capabilities.empty()) return Counters{true, capabilities.front() == '0'};
  }
  return std::nullopt;
}

HotSpotOptions ReadOptions(const Target& target) {
  const auto root = os::TargetRoot::Of(target.pid);
  const auto environment = os::ReadEnvironment(target.pid);
  const auto read_file = [&](const std::string& path) -> std::optional<std::string> {
    if (!root) return std::nullopt;
    std::error_code ignored;
    const fs::path folder = fs::read_symlink(fmt::format("/proc/{}/cwd", target.pid), ignored);
    const auto content = root->ReadFile(fs::path(root->OwnPath(folder)) / path, kMaxFileBytes);
    return content ? std::optional(*content) : std::nullopt;
  };
  return ReadHotSpotOptions(
      target.command, environment ? *environment : std::map<std::string, std::string>{}, read_file);
}

// A JVM's last threads start after it has set up its signals and can load agents. Before JDK 9 they
// may have no names, and only their number shows how far it has come.
bool HasLastThreads(const Target& target, const os::TaskStatus& status,
                    const HotSpotOptions& options) {
  constexpr size_t kThreadsOfStartedJvm = 8;
  constexpr int kFirstWithNotificationThread = 14;
  std::vector<std::string> names;
  for (const pid_t thread : os::ListThreads(target.pid)) {
    const auto name = os::ReadThreadName(target.pid, thread);
    if (name) names.push_back(*name);
  }
  const auto has = [&](std::string_view name) { return std::ranges::count(names, name) != 0; };
  const int version = MajorVersion(RuntimeKind::kHotSpot, target.runtime_version);
  if (version == 8 && !has("VM Thread")) {
    return names.size() >= kThreadsOfStartedJvm && os::HasSignal(status.caught_signals, SIGQUIT);
  }
  const bool notifies = version >= kFirstWithNotificationThread && options.notification_thread;
  return has("Service Thread") && has(notifies ? "Notification Th" : "VM Periodic Tas");
}

Error AttachDisabled(pid_t pid) {
  return Fail(
      "process {} runs with -XX:+DisableAttachMechanism; restart it without that option, or "
      "launch it with `hotwick record -- COMMAND`",
      pid);
}

}  // namespace

Result<HotSpotState> ReadHotSpotState(const Target& target) {
  const auto counters = ReadCounters(target);
  if (counters && !counters->started) return HotSpotState::kStarting;
  const HotSpotOptions options = ReadOptions(target);
  if (counters ? counters->attach_disabled : options.attach_disabled) {
    return AttachDisabled(target.pid);
  }

  const auto status = os::ReadTaskStatus(target.pid);
  if (!status || status->state == 'Z') return Fail("process {} has ended", target.pid);
  if (status->state == 'T' || status->state == 't') {
    return Fail("process {} is stopped; continue it, then try again", target.pid);
  }
  if (!counters && !HasLastThreads(target, *status, options)) return HotSpotState::kStarting;
  if (options.reduced_signals || !os::HasSignal(status->caught_signals, SIGQUIT)) {
    return HotSpotState::kTakesNoSignal;
  }
  if (!counters && !options.unread_file.empty() &&
      !HotSpotIsListening(target.pid, fmt::format("/tmp/.java_pid{}", status->own_id))) {
    return Fail(
        "cannot tell whether process {} allows attaching, as its options in {} cannot be read; "
        "restore that file, or launch it with `hotwick record -- COMMAND`",
        target.pid, os::TerminalSafe(options.unread_file));
  }
  return HotSpotState::kTakesSignal;
}

Status CheckHotSpotTakesAgents(const Target& target) {
  const auto state = ReadHotSpotState(target);
  if (!state) return state.error();
  if (*state == HotSpotState::kStarting)
    return Fail("process {} is still starting; try again", target.pid);
  if (ReadOptions(target).dynamic_agents) return {};
  return Fail(
      "process {} runs with -XX:-EnableDynamicAgentLoading; restart it without that option, or "
      "launch it with `hotwick record -- COMMAND`",
      target.pid);
}

bool HotSpotIsListening(pid_t pid, const std::string& path) {
  constexpr int kColumnsBeforeInode = 6;
  const auto table = os::ReadFile(fmt::format("/proc/{}/net/unix", pid));
  if (!table) return false;
  std::vector<std::string> sockets;
  std::istringstream lines(*table);
  for (std::string line; std::getline(lines, line);) {
    // The JVM binds to this name, and then renames the socket.
    if (!line.ends_with(' ' + path + ".tmp")) continue;
    std::istringstream columns(line);
    std::string inode;
    for (int i = 0; i <= kColumnsBeforeInode; ++i) columns >> inode;
    sockets.emplace_back(fmt::format("socket:[{}]", inode));
  }
  const auto listens = [&](const std::string& link) {
    return std::ranges::count(sockets, link) != 0;
  };
  return !sockets.empty() && os::FindDescriptor(pid, listens);
}

bool HotSpotRenewsSocket(const Target& target) {
  constexpr size_t kMaxSectionBytes = size_t{32} << 20;
  const auto root = os::TargetRoot::Of(target.pid);
  if (!root) return false;
  auto file = root->OpenFile(target.runtime_file);
  const auto elf = file ? os::ElfFile::From(std::move(*file)) : std::nullopt;
  const auto has = [&](const char* section, std::string_view text) {
    return elf && elf->Section(section, kMaxSectionBytes).find(text) != std::string_view::npos;
  };
  // The update that brought it differs by vendor. JDK 8 does not have the log message.
  return has(".rodata", "Restart Attach Listener") || has(".strtab", "check_socket_file");
}

}  // namespace hotwick::attach
