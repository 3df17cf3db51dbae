#include "host/recorder/crashes/memory_cgroup.h"

#include "host/recorder/cgroups.h"
#include "host/recorder/kept_file.h"

namespace hotwick::recorder {

MemoryCgroup MemoryCgroup::Find(pid_t pid, const std::string& root) {
  MemoryCgroup found;
  for (const auto& [version_2, folders] : ReachCgroups(pid, "memory", root)) {
    for (const std::string& folder : folders) found.Visit(folder, version_2);
    if (found.kills_ || found.used_) break;
  }
  return found;
}

void MemoryCgroup::Visit(const std::string& folder, bool version_2) {
  if (!kills_) {
    folder_ = folder;
    // The local count leaves out the groups below. It came with Linux 5.2.
    kills_ = KeepFile(folder + (version_2 ? "/memory.events.local" : "/memory.oom_control"));
    if (!kills_ && version_2) kills_ = KeepFile(folder + "/memory.events");
  }
  // Without a limit these read "max", and nearly 2^63.
  const auto limit = ReadNumber(folder + (version_2 ? "/memory.max" : "/memory.limit_in_bytes"));
  if (!limit || *limit >= limit_bytes_.value_or(uint64_t{1} << 62)) return;
  limit_bytes_ = limit;
  used_ = KeepFile(folder + (version_2 ? "/memory.current" : "/memory.usage_in_bytes"));
}

std::optional<uint64_t> MemoryCgroup::ReadOomKills() const {
  return NumberIn(TextNow(kills_), "oom_kill ");
}

std::optional<uint64_t> MemoryCgroup::ReadUsedBytes() const { return NumberIn(TextNow(used_)); }

}  // namespace hotwick::recorder
