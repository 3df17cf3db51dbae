#pragma once

#include <sys/types.h>

#include <cstdint>
#include <ctime>
#include <optional>
#include <string>

#include "host/recording/writer.h"

namespace hotwick::recorder {

// How long the nearest cgroup with a CPU limit has held its processes back.
class Throttling {
 public:
  // None without a limit. `root` is where /proc and /sys are.
  static std::optional<Throttling> Find(pid_t pid, const std::string& root = {});

  // Since it was found.
  std::optional<uint64_t> ReadNs() const;

 private:
  std::string file_;
  bool version_2_ = false;
  uint64_t start_ns_ = 0;
};

// Writes what the kernel counts of a process to its timeline. The first reading is taken at once.
class ProcessCounters {
 public:
  enum class Scope : uint8_t { kAll, kThrottling };

  // The readings go to the thread with the index `thread`.
  ProcessCounters(recording::Writer& writer, uint32_t thread, pid_t pid, Scope scope = Scope::kAll);

  // At most four times a second.
  void ReadIfDue();
  void Read();

 private:
  recording::Writer& writer_;
  uint32_t thread_;
  pid_t pid_;
  Scope scope_;
  std::optional<clockid_t> cpu_clock_;
  std::optional<uint64_t> start_cpu_ns_;
  std::optional<Throttling> throttling_;
  uint64_t due_ns_ = 0;  // Monotonic.
};

}  // namespace hotwick::recorder
