#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/recorder/crashes/exit_status.h"
#include "host/recorder/crashes/memory_watch.h"
#include "host/recording/writer.h"

namespace hotwick::recorder {

// What an agent told of its process's death.
struct Crash {
  uint64_t time_ns = 0;         // Unix.
  uint32_t thread = 0;          // Its index.
  std::vector<uint32_t> stack;  // Root first.
  std::string name;
  std::string message;
  uint64_t signal = wire::kNotKnown;
  std::string details;  // A JSON object, or empty.
};

// Writes the one `crash` event of each process that dies, from what its agent told and what the
// kernel shows. `process` is an index in the recording, and `now_ns` is monotonic.
class Deaths {
 public:
  // `root` is where the memory's part of /proc and /sys is.
  explicit Deaths(std::string root = {}) : root_(std::move(root)) {}

  void Watch(recording::Writer& writer, uint32_t process, pid_t pid, uint64_t now_ns);
  // It waits for the exit status, for a few seconds at most. A later one takes its place.
  void Report(uint32_t process, Crash crash);
  // `orderly` if the agent announced an exit, or saw the session to its end.
  void OnSessionEnd(uint32_t process, bool orderly, uint64_t now_ns);
  // The launched command was asked to end.
  void ExpectEnds() { end_was_asked_ = true; }

  // Call it after each wait, which should end by next_due_ns or when one of `fds` is readable.
  void Tick(uint64_t now_ns);
  uint64_t next_due_ns() const;
  std::vector<int> fds() const;
  // The processes whose event may yet come, although their session is over.
  size_t pending() const;
  void ListInUse(recording::InUse& in_use) const;

 private:
  struct Watched {
    recording::Writer& writer;
    ExitWatch exit;
    MemoryWatch memory;
    std::optional<Crash> told;
    std::optional<bool> met_oom_killer;
    std::optional<ExitStatus> status;  // The last that was seen.
    uint64_t ended_ns = 0;             // Unix; when its session did.
    uint64_t give_up_ns = UINT64_MAX;
  };

  // True once nothing is left to do for it.
  bool Attend(uint32_t process, Watched& watched, uint64_t now_ns) const;
  static void Write(const Watched& watched, Crash crash, const std::optional<ExitStatus>& status);

  std::string root_;
  std::map<uint32_t, Watched> watched_;
  bool end_was_asked_ = false;
};

}  // namespace hotwick::recorder
