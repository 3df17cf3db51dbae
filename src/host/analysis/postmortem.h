#pragma once

// How processes died, what they ran out of, and why the file was saved. Results refer to the
// recording, which must outlive them. Times are Unix, and what is not known is empty.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "host/analysis/filter.h"
#include "host/analysis/last_seconds.h"
#include "host/recording/recording.h"

namespace hotwick::analysis {

struct Crash {
  struct Library {
    std::string path;
    std::string build_id;
    std::string start;
    std::string end;
    bool in_stack = false;  // The dying thread's.
  };
  // Threads that were at the same place.
  struct Threads {
    std::vector<uint32_t> threads;  // Indexes.
    std::string_view state;
    std::string_view system_call;
    uint32_t stack = recording::kNoStack;
  };
  struct Memory {
    uint64_t time_ns = 0;
    uint64_t rss_bytes = 0;
    uint64_t cgroup_bytes = 0;  // 0 if not known.
  };

  const recording::TimedEvent* event = nullptr;
  uint32_t process = 0;  // Its index.
  uint64_t time_ns = 0;  // Of the fault, which is a little before its event.
  std::string_view name;
  std::string_view message;
  std::string claim;  // One sentence that says what happened.
  // These are as docs/crashes.md has them.
  std::string cause;
  std::string signal_name;
  std::string code;
  std::string address;
  std::string pc;
  std::string instruction;
  std::string instruction_bytes;
  std::string evidence;
  std::string error_file;
  std::string printed;
  std::string ended_by;
  bool core_dumped = false;
  std::vector<std::pair<std::string, std::string>> registers;
  std::vector<Library> libraries;  // Those in the stack first, from its leaf on.
  std::vector<Threads> others;     // Those in the program's own code first, and then by size.
  LastSeconds last;
  std::vector<Memory> memory;       // In time order.
  uint64_t memory_limit_bytes = 0;  // 0 without one.

  uint64_t signal() const { return event->numbers[0]; }
  uint64_t exit_code() const { return event->numbers[1]; }
};

// All the times that one process ran out of one resource.
struct Exhaustion {
  struct Site {
    std::string type;
    std::string place;
    uint64_t live_bytes = 0;
    std::vector<std::string> stack;  // Root first.
  };

  const recording::TimedEvent* event = nullptr;  // The first.
  uint32_t process = 0;
  std::string_view resource;
  std::string_view message;
  std::string claim;
  uint64_t count = 0;
  std::vector<Site> sites;    // The largest first.
  std::string sites_missing;  // Why there are none.
};

struct Save {
  uint64_t time_ns = 0;
  std::string_view rule;
  std::string_view message;
  std::string claim;
};

// Each list is in time order.
struct Postmortem {
  std::vector<Crash> crashes;
  std::vector<Exhaustion> exhaustions;
  std::vector<Save> saves;

  bool empty() const { return crashes.empty() && exhaustions.empty() && saves.empty(); }
};

// `applied` is the filter that the recording went through.
Postmortem SurveyPostmortem(const recording::Recording& recording, const Filter& applied);

// "Its exit code was 134, by SIGABRT, and it dumped core."; empty if that is not known.
std::string DescribeExit(const Crash& crash);

}  // namespace hotwick::analysis
