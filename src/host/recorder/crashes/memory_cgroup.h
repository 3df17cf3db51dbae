#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>

#include "host/os/file.h"

namespace hotwick::recorder {

// A process's memory cgroup, of either version, and the tightest limit at or above it.
class MemoryCgroup {
 public:
  // What cannot be found reads as none. `root` is where /proc and /sys are.
  static MemoryCgroup Find(pid_t pid, const std::string& root = {});

  const std::string& folder() const { return folder_; }
  // The processes in it that the OOM killer has ended, whichever limit they met.
  std::optional<uint64_t> ReadOomKills() const;

  // Both are of the group with the limit.
  std::optional<uint64_t> limit_bytes() const { return limit_bytes_; }
  std::optional<uint64_t> ReadUsedBytes() const;

 private:
  void Visit(const std::string& folder, bool version_2);

  std::string folder_;
  os::Fd kills_;
  os::Fd used_;
  std::optional<uint64_t> limit_bytes_;
};

}  // namespace hotwick::recorder
