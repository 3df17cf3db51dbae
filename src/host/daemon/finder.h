#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "host/attach/target.h"
#include "host/daemon/config.h"

namespace hotwick::daemon {

struct Match {
  attach::Target target;
  const Rule* rule = nullptr;
  recording::LabelSet labels;

  // As in "process 4242 (shop)".
  std::string Describe() const;
};

// Finds the processes that the rules ask for. It only reads /proc, and looks at a process less
// often the longer it has been of no interest. Times are monotonic.
class Finder {
 public:
  Finder(const Config& config, Tell tell);

  // One that is given out is not looked at again until it is given back.
  std::vector<Match> Scan(uint64_t now_ns);
  // `problem` is empty if its recording ran, for `recorded_ns`. Each is told once.
  void GiveBack(const Match& match, const std::string& problem, uint64_t recorded_ns,
                uint64_t now_ns);

  // The living processes that match, and could not be recorded.
  size_t failing() const;

 private:
  struct Known {
    uint64_t started_ticks = 0;
    uint64_t due_ns = 0;
    uint64_t pause_ns = 0;
    bool has_threads = false;
    std::string problem;

    void Pause(uint64_t now_ns, uint64_t shortest_ns, uint64_t longest_ns);
  };

  std::optional<Match> Look(pid_t pid, Known& known, uint64_t now_ns);
  std::optional<Match> ApplyRules(pid_t pid, Known& known);
  void SetProblem(Known& known, const std::string& problem);

  const Config& config_;
  Tell tell_;
  recording::LabelSet host_labels_;
  std::map<pid_t, Known> known_;
};

}  // namespace hotwick::daemon
