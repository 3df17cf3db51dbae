#pragma once

#include <sys/types.h>

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "host/os/file.h"
#include "host/recorder/crashes/memory_cgroup.h"

namespace hotwick::recorder {

struct MemoryReading {
  uint64_t time_ns = 0;  // Unix.
  uint64_t rss_bytes = 0;
  std::optional<uint64_t> cgroup_bytes;
};

// Readings in fixed room: all of the last ones, and of the older ones the highest in each of
// equally long runs, which double as time passes.
class MemoryCurve {
 public:
  static constexpr size_t kRoom = 128;  // For each of the two.

  void Add(const MemoryReading& reading);
  // In time order.
  std::vector<MemoryReading> readings() const;

 private:
  std::vector<MemoryReading> old_;
  uint64_t run_length_ = 1;
  uint64_t in_last_run_ = 1;
  std::deque<MemoryReading> recent_;
};

// Follows a process's memory, for the day that it dies. Times named `now_ns` are monotonic.
class MemoryWatch {
 public:
  // `root` is where /proc and /sys are.
  MemoryWatch(pid_t pid, uint64_t now_ns, std::string root = {});

  // Only while memory changes quickly is a reading worth a wake-up of its own.
  uint64_t next_due_ns() const { return hurried_ ? due_ns_ : UINT64_MAX; }
  bool is_due(uint64_t now_ns) const { return now_ns >= due_ns_; }
  // The process must not be dying.
  void Read(uint64_t now_ns);
  // In place of a reading, if it is.
  void Skip(uint64_t now_ns);

  // Whether the OOM killer has ended a process of its cgroup, and this one is not known to have
  // outlived that. None if the cgroup does not tell. Ask at once: a container's cgroup goes with
  // its last process.
  std::optional<bool> MetOomKiller() const;

  const MemoryCurve& curve() const { return curve_; }
  std::optional<uint64_t> limit_bytes() const { return cgroup_.limit_bytes(); }

 private:
  void FindCgroup(uint64_t now_ns);

  pid_t pid_;
  std::string root_;
  os::Fd statm_;
  os::Fd membership_file_;
  std::string membership_;
  MemoryCgroup cgroup_;
  // The kernel counts a kill before it sends the signal. So a count is outlived only at the reading
  // after the one that saw it.
  std::optional<uint64_t> outlived_kills_;
  std::optional<uint64_t> seen_kills_;
  MemoryCurve curve_;
  uint64_t last_rss_bytes_ = 0;
  uint64_t due_ns_ = 0;
  uint64_t find_due_ns_ = 0;
  bool hurried_ = false;
};

}  // namespace hotwick::recorder
